"""as_of_dates()."""

from datetime import UTC, datetime

import pytest

from tests.harness.scenarios import scenario
from tests.harness.vault import call_macro
from tests.marts.helpers import assert_model_errors, get_dates_model

pytestmark = pytest.mark.postgres


def declare_scenario(failing_batches=(), **models):
    """Runs `models` once, without a source table."""
    return scenario(source_columns={}, batches=[{}], models=models, failing_batches=failing_batches)


def parse_rows(*timestamps):
    return [(datetime.fromisoformat(timestamp),) for timestamp in timestamps]


@pytest.mark.lakes
@declare_scenario(dates=call_macro("as_of_dates", start="2024-01-31", end="2024-04-29", every="month"))
def test_monthly_dates_are_clamped_to_the_end_of_the_month(result):
    assert result.get_rows("dates") == parse_rows("2024-01-31", "2024-02-29", "2024-03-31")


@pytest.mark.lakes
@declare_scenario(
    dates=call_macro(
        "as_of_dates", start="2022-06-15 06:00", end="2024-03-03", keep={"day": 3, "week": 2, "month": 3, "year": "all"}
    )
)
def test_keep_retains_the_first_date_of_the_latest_periods_of_each_unit(result):
    expected_dates = [
        "2022-06-15", "2023-01-01", "2024-01-01", "2024-02-01", "2024-02-19", "2024-02-26", "2024-02-29", "2024-03-01",
        "2024-03-02",
    ]  # fmt: skip
    assert result.get_rows("dates") == parse_rows(*[f"{date} 06:00" for date in expected_dates])


@pytest.mark.lakes
@declare_scenario(
    dates=call_macro("as_of_dates", start="2024-03-30", end="2024-03-31T22:00:00Z", timezone="Europe/Berlin")
)
def test_local_dates_follow_daylight_saving_time(result):
    assert result.get_rows("dates") == parse_rows("2024-03-29 23:00", "2024-03-30 23:00", "2024-03-31 22:00")


@pytest.mark.lakes
@declare_scenario(dates=call_macro("as_of_dates", start="2023-01-01", every="hour"))
def test_end_defaults_to_the_current_time(result):
    ((row_count, last_date),) = result.get_rows("dates", "count(*), max(dv_as_of)")
    assert 0 <= (datetime.now(UTC).replace(tzinfo=None) - last_date).total_seconds() < 4000
    assert row_count == (last_date - datetime(2023, 1, 1)).total_seconds() / 3600 + 1


@declare_scenario(
    unknown_unit=get_dates_model(5, every="days"),
    end_before_start=get_dates_model(0),
    unit_too_short=get_dates_model(5, keep={"hour": 2}),
    invalid_count=get_dates_model(5, keep={"day": "1 month"}),
    failing_batches=[0],
)
def test_invalid_calendar_raises(result):
    expected = {
        "unknown_unit": ("invalid_argument", "every='days'", "'day'"),
        "end_before_start": ("invalid_date_range", "2024-01-01", "2023-12-31"),
        "unit_too_short": ("invalid_argument", "keep", "'hour'", "every='day'"),
        "invalid_count": ("invalid_argument", "keep=", "1 month", "'all'"),
    }
    assert_model_errors(result.errors[0], expected)
