sources:
  - name: tpch
    schema: raw
    tables:
      - name: source_rows
