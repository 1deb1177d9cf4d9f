{{ hubsat.as_of_dates('2024-01-01', end='2024-01-05', every='day') }}
