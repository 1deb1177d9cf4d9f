anchors:
  - &raw {name: source, description: "A source() or a ref()."}
  - &keys {name: keys, description: "Hash keys by name: a column, a list, or {'columns', 'case_sensitive', 'trim', 'prefix'}."}
  - &load_ts {name: load_ts, description: "The column with the time of arrival. By default, the start of the run that loads the row."}
  - &valid_from {name: valid_from, description: "The column with the time at which each version began."}
  - &valid_to {name: valid_to, description: "The column with each version's exclusive end."}
  - &snapshot {name: snapshot, description: "The column that tells complete copies apart, or true for one copy in each run."}
  - &order_by {name: order_by, description: "Columns that order the rows of one moment."}
  - &deleted {name: deleted, description: "A SQL condition that marks deleted rows."}
  - &deleted_at {name: deleted_at, description: "The column with the time of the delete. By default, the row's own moment."}
  - &timezone {name: timezone, description: "The zone of dates and timestamps that carry none."}
  - &record_source {name: record_source, description: "Plain text. By default, the source's name."}
  - &columns {name: columns, description: "Derived columns: {name: SQL}."}
  - &exclude {name: exclude, description: "Columns to leave out."}
  - &append_only {name: append_only, description: "True if rows are only ever added, so that a count shows whether a delivery has changed."}
  - &source {name: source, description: "ref() to a stage, a PSA or a join, or {'source': ref(...), 'columns': {target_name: source_name}}."}
  - &sources {name: source, description: "ref() to a stage, a PSA or a join, or {'source': ref(...), 'columns': {target_name: source_name}}, or a list of either."}
  - &key {name: key, description: "The hash or sequence key, natural key columns, or {'columns', 'case_sensitive', 'trim'} for those."}
  - &link_key {name: key, description: "The link's key."}
  - &hubs {name: hubs, description: "The hub keys: a list, or {column: ref(hub)}."}
  - &child_key {name: child_key, description: "Columns that are part of the key and belong to no hub."}
  - &payload {name: payload, description: "Columns that are stored and compared."}
  - &extra {name: extra, description: "Columns that are stored and not compared."}
  - &where {name: where, description: "A SQL condition that rows must meet."}
  - &max_deleted {name: max_deleted, description: "The fraction of live keys, from 0 to 1, that one full extract may delete. With 1, a multi-active satellite also takes any single row as a whole set."}
  - &link {name: link, description: "ref() to the link."}
  - &driver {name: driver, description: "One or more of the link's hub or child keys."}
  - &sequence {name: sequence, description: "In place of key: the name of a key column that numbers the keys."}
  - &virtual {name: virtual, description: "True to build a view over a PSA in place of a table."}
  - &model {name: model, description: "ref() to a satellite or a PSA."}
  - &link_to_read {name: link, description: "ref() to the satellite's link, whose hub and child keys are added."}

macros:
  - name: stage
    description: The source's columns, derived columns, hash keys, and the dv_ columns that tell loaders what kind of feed it is.
    arguments: [*raw, *keys, *load_ts, *valid_from, *valid_to, *snapshot, *order_by, *deleted, *deleted_at,
      *timezone, *record_source, *columns, *exclude, *where, *append_only]

  - name: psa
    description: A persistent staging area, with every change of every column of a raw source.
    arguments: [*raw, {name: key, description: "The source's own key: columns, or {'columns', 'case_sensitive', 'trim'}."},
      *keys, *load_ts, *valid_from, *valid_to, *snapshot, *order_by, *deleted, *deleted_at,
      *timezone, *record_source, *columns, *exclude, *where, *append_only, *extra, *max_deleted]

  - name: psa_join
    description: Each row of a stage or PSA, with columns of other PSAs as they stood at its moment.
    arguments:
      - {name: source, description: "ref() to the stage or PSA that drives."}
      - {name: lookups, description: "A list of {'psa', 'on', 'columns', 'where', 'drives', 'latest', 'backdate'}."}
      - {name: bidirectional, description: "True to let every lookup drive, except those with latest."}

  - name: key_lookup
    description: A stage with the sequence keys that hubs and links have given its rows.
    arguments:
      - {name: source, description: "ref() to a stage, a PSA, a join or another key_lookup."}
      - {name: tables, description: "A list of ref()s to hubs and links, or of {'table': ref(...), 'columns': {its_name: our_name}}."}

  - name: hub
    description: Each business key once, as it was first seen.
    arguments: [*sources, *key, {name: business_key, description: "The columns that the key stands for."}, *extra, *where,
      *sequence, *virtual]

  - name: link
    description: Each combination of hub keys and child keys once, as it was first seen.
    arguments: [*sources, *link_key, *hubs, *child_key, *extra, *where, *sequence, *virtual]

  - name: transactional_link
    description: Each event once, with a payload that never changes.
    arguments: [*sources, *link_key, *hubs, *payload, *child_key, *extra, *where, *virtual]

  - name: satellite
    description: A row for each change of a key's payload.
    arguments:
      - {name: source, description: "As for other satellites, or a list of {'source', 'payload', 'extra', 'columns', 'where'} that each feed some columns."}
      - *key
      - *payload
      - {name: link, description: "With driver: ref() to the link."}
      - {name: driver, description: "With link: the hub or child keys that own the timeline."}
      - {name: end_dates, description: "True to store dv_valid_to, dv_is_current and dv_updated_by."}
      - {name: zero_records, description: "With end_dates: true to store a row with no payload before each key's first."}
      - *extra
      - *where
      - *max_deleted
      - *virtual

  - name: multi_active_satellite
    description: A key's whole set of rows, each time that the set changes.
    arguments: [*source, *key, *payload, {name: child_key, description: "Columns that tell the rows of a set apart."}, *extra, *where,
      *max_deleted, *virtual]

  - name: effectivity_satellite
    description: When each relationship of a link opened and closed, as seen from its driver.
    arguments: [*source, *link, *link_key, *driver, *extra, *where, *max_deleted, *virtual]

  - name: effectivity_stage
    description: The open and close rows that the next load of an effectivity satellite would insert.
    arguments: [*source, *link, *link_key, *driver, {name: satellite, description: "The name of the satellite's model."}, *extra, *where,
      *max_deleted]

  - name: status_satellite
    description: I when a key appears, U when its payload changes and D when it goes.
    arguments: [*source, *key, *payload, *extra, *where, *max_deleted, *virtual]

  - name: record_tracking_satellite
    description: Every moment at which a key was seen.
    arguments: [*sources, *key, *extra, *where]

  - name: history
    description: One row for each period in which a key had one payload, or a relationship was open.
    arguments:
      - *model
      - *link_to_read
      - {name: zero_records, description: "True to add a row with no payload from the low date to each key's first version."}
      - {name: scd1, description: "Columns that show their current value in every version and start none."}

  - name: as_of
    description: A satellite as it stood at one time.
    arguments:
      - *model
      - {name: at, description: "ISO 8601 text or a datetime, in UTC unless it carries a zone."}
      - *link_to_read
      - {name: known_at, description: "A time like at. Rows that arrived after it are ignored."}

  - name: current
    description: A satellite as it stands when the query runs.
    arguments: [*model, *link_to_read]

  - name: as_of_dates
    description: The dates for a PIT or bridge, as the column dv_as_of.
    arguments:
      - {name: start, description: "The first date: ISO 8601 text or a datetime."}
      - {name: end, description: "No date is later than this. By default, the start of the run."}
      - {name: every, description: "hour, day, week, month, quarter or year."}
      - {name: keep, description: "Thins the dates out to the first of each of the newest so many units: {'day': 31, 'month': 'all'}."}
      - {name: timezone, description: "The zone whose clocks and calendar the dates follow. They come out in UTC."}

  - name: pit
    description: A point-in-time table. For each key and date, the key, moment and revision of the row of each satellite that held then.
    arguments:
      - &parent {name: hub, description: "ref() to a hub or a link."}
      - {name: satellites, description: "ref()s to its satellites, or {'satellite': ref(...), 'name': column prefix, 'key': its name for the key}."}
      - &dates {name: as_of, description: "ref() to a model with a dv_as_of column, such as one that calls as_of_dates."}

  - name: bridge
    description: For each date, every path from a hub along a chain of links that was open then.
    arguments:
      - *parent
      - {name: path, description: "A list of steps: {'link': ref(...), 'to': hub key}, and optionally 'effectivity', 'from', 'name' and 'unmatched'."}
      - *dates

  - name: dimension
    description: A mart dimension. One row for each period over all of a key's satellites, with a stable dv_version_key, and an unknown member.
    arguments:
      - *parent
      - {name: satellites, description: "ref()s to its satellites, or {'satellite': ref(...)} with 'columns', 'rename', 'backdate' or 'key'."}
      - {name: scd1, description: "Columns that show their current value in every version, and start none."}
      - {name: backdate, description: "True lets each key's first version in each satellite count from the low date."}

  - name: end_date
    description: An operation that brings a satellite's stored end dates up to date.
    arguments:
      - {name: model, description: "The name of the satellite's model."}

  - name: adopt
    description: An operation that takes over a hub, link or satellite which something else has loaded, in place.
    arguments:
      - {name: model, description: "The name of its model, or a list. By default, every table that hubsat has not made."}
      - {name: columns, description: "Its columns for dv_load_ts, dv_valid_from and dv_record_source, if they have no usual name."}
      - {name: deleted, description: "A SQL condition for the satellite's rows that end a key."}
      - &apply {name: apply, description: "True to act. Otherwise it only says what it would do."}

  - name: rehash
    description: An operation that moves every table to the hash keys that the stages and vars now ask for.
    arguments:
      - *apply
      - {name: keep, description: "The models whose untraced hash keys stay as they are."}
      - {name: include, description: "The hub or link of each hash key that no declaration traces: {model: {column: hub}}."}

  - name: erase
    description: An operation that removes one business key's rows from satellites and PSAs, and keeps them out of later loads.
    arguments:
      - {name: hub, description: "The name of the hub's model."}
      - {name: key, description: "The business key: a value, a list of them for several columns, or a dict by the hub's columns."}
      - {name: keep, description: "The models to leave as they are."}
      - {name: include, description: "Further models to erase from, each with its columns for the hub's key or business key. For a PSA also {columns, where}."}
      - *apply
      - {name: reapply, description: "In place of key: true to act on every erased key, and to make keep and include hold for the whole hub."}

  - name: undo_load
    description: An operation that takes the newest loads back, across the vault.
    arguments:
      - {name: load_id, description: "A load id, or a list. Without one, it lists the newest."}
      - *apply

  - name: scaffold
    description: An operation that prints a stage, hubs, a link and satellites for a source table.
    arguments:
      - {name: source, description: "A source table such as crm.accounts, or the name of a seed, snapshot or model."}
      - {name: business_keys, description: "A list of columns, or a dict from each hub's name to its columns. The first is what the rows describe."}
      - *load_ts
      - *valid_from
      - *valid_to
      - *snapshot
      - *order_by
      - *deleted
      - *deleted_at

  - name: status
    description: An operation that prints each table's kind, rows and last load.
    arguments: []

  - name: diagram
    description: An operation that prints the vault as a Mermaid flowchart.
    arguments:
      - {name: around, description: "Models to show with their neighbours, in place of the whole vault."}

  - name: test_valid_timeline
    description: Fails on the versions of a historized source that overlap, lack a start, end before they start or, on request, leave a gap.
    arguments:
      - {name: model, description: "The source or model under test."}
      - {name: key, description: "The business key columns."}
      - {name: valid_from, description: "The column with each version's start."}
      - {name: valid_to, description: "The column with each version's exclusive end."}
      - {name: allow_gaps, description: "False to fail on a gap between versions."}
      - {name: timezone, description: "The zone of dates and timestamps that carry none."}

  - name: test_sound
    description: Fails on the rows of a vault table that break its grain, lack a key, overlap, collide or have no parent.
    arguments:
      - {name: model, description: "The hub, link, satellite or PSA under test."}
      - {name: parents, description: "ref()s to the hubs and links that its keys point at, or {column: ref(...)}."}

  - name: test_reconciles
    description: Fails on what is in the stage and not in the vault.
    arguments:
      - {name: model, description: "The hub, link, satellite or PSA under test."}
      - {name: stages, description: "ref()s to those of its stages that are ephemeral."}
