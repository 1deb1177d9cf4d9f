{{ hubsat.psa(source('src', 'raw_segments'), key='segment_id', valid_from='starts_at', valid_to='ends_at') }}
