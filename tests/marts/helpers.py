from tests.harness.vault import assert_error, call_macro, day


def get_dates_model(last_day, **arguments):
    """Returns as-of dates from day 1 to `last_day`."""
    return call_macro("as_of_dates", start="2024-01-01", end=str(day(last_day)), **arguments)


def assert_model_errors(errors, expected):
    """Asserts that exactly the models in `expected` failed. It maps each name to (code, *values)."""
    assert set(errors) == set(expected)
    for name, (code, *values) in expected.items():
        assert_error(errors[name], code, *values)
