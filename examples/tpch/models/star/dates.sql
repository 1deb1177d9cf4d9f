{{ hubsat.as_of_dates('2024-01-01', end=var('last_day', '2024-01-03'), keep={'day': 31, 'month': 'all'}) }}
