"""The benchmark runs, and detects wrong rows. No assertion depends on the speed of a load."""

from dataclasses import replace

import pytest

from benchmark import pit, report
from benchmark.chart import write_chart
from benchmark.database_copies import save_database
from benchmark.loads import BenchmarkResult, BenchmarkRunner
from benchmark.overhead import Overhead, measure_run
from benchmark.packages import HUBSAT
from benchmark.workloads import WORKLOADS, generate_orders
from tooling.engines import ENGINES

ORDER_COUNT = 1500
FIRST_LOAD, DELTA_LOAD = WORKLOADS[0], WORKLOADS[3]


@pytest.fixture
def runner(engine, tmp_path):
    """Has its own engine, whose database the benchmark saves and restores."""
    with ENGINES[engine.name]() as benchmark_engine:
        generate_orders(benchmark_engine, ORDER_COUNT, tmp_path)
        yield BenchmarkRunner(benchmark_engine, tmp_path, peers_directory=None, run_count=1, timeout=600)


def assert_result_is_reported_and_charted(result, output_directory):
    timing = result.timings["hubsat"]
    assert 0 < timing.sql_seconds < timing.total_seconds < timing.process_seconds
    result.timings["peer"] = replace(timing, model_seconds={"all": timing.total_seconds * 3})
    result.settings["peer"] = {"STAGE": "table", "SOURCE_FILTER": "yes"}
    assert "(table, filter) | timed out | 3.0x |" in report.format_loads([result], ["hubsat", "peer", "slow peer"])
    write_chart([result], ["hubsat", "peer", "slow peer"], "A title", output_directory / "chart.svg")
    assert "timed out" in (output_directory / "chart.svg").read_text()


@pytest.mark.exhaustive
def test_first_load_is_timed_reported_and_charted(runner, tmp_path):
    (result,) = runner.run_workloads([HUBSAT], [FIRST_LOAD])
    assert runner.engine.sql("select count(*) from vault.sat_order") == [(ORDER_COUNT,)]
    assert_result_is_reported_and_charted(result, tmp_path)


def test_wrong_row_count_stops_benchmark(runner, monkeypatch):
    def load_too_few_rows(*arguments, **keywords):
        runner.engine.sql("create schema vault")
        runner.engine.sql("create table vault.sat_order as select * from raw.orders where number > 15")

    save_database(runner.engine, "ready")
    monkeypatch.setattr("benchmark.loads.time_dbt", load_too_few_rows)
    with pytest.raises(SystemExit, match="expected .*1500.* actual .*1485"):
        runner.time_package(BenchmarkResult(FIRST_LOAD), HUBSAT, None, {"sat_order": ORDER_COUNT})


@pytest.mark.end_to_end
def test_delta_load_is_timed_verified_reported_and_charted(runner, tmp_path):
    _, result = runner.run_workloads([HUBSAT], [FIRST_LOAD, DELTA_LOAD])
    # The baseline has inserted the delta's 15 rows again.
    assert runner.engine.sql("select count(*) from vault.sat_order") == [(ORDER_COUNT + 15 + 15,)]
    project = HUBSAT.create_project(tmp_path / "wrong_row_count", runner.engine, None)
    with pytest.raises(SystemExit, match="expected .*1500.* actual .*1515"):
        runner.time_package(BenchmarkResult(DELTA_LOAD), HUBSAT, project, {"sat_order": ORDER_COUNT})
    assert_result_is_reported_and_charted(result, tmp_path)


@pytest.mark.end_to_end
@pytest.mark.usefixtures("duckdb_only")
def test_pit_is_built_verified_and_reported(runner, tmp_path):
    timings = pit.time_pit(runner.engine, tmp_path, HUBSAT, peers_directory=None, run_count=1)
    runner.engine.sql("update vault.pit set sat_price_valid_from = timestamp '2024-01-01 06:00:00'")
    with pytest.raises(SystemExit, match="sat_price: expected"):
        pit.validate_pointers(runner.engine, HUBSAT, 31)
    assert report.format_pit({"hubsat": timings, "peer": timings}).count("| 1.0x |") == 2


def test_overhead_counts_package_macro_calls_round_trips_and_source(vault):
    called_macro = "{% macro run_statement() %}{% do run_query('select 1') %}{% endmacro %}"
    vault.write_file("macros/statements.sql", called_macro + "{% macro unused_macro() %}{% endmacro %}")
    vault.write_models(example="select 1 as id")
    vault.run()
    baseline = measure_run(vault, "vault")
    vault.write_models(example="{% if execute %}" + "{{ run_statement() }}" * 3 + "{% endif %} select 1 as id")
    overhead = measure_run(vault, "vault")
    assert (baseline.macro_call_count, baseline.macro_source_bytes) == (0, 0)
    assert overhead == Overhead(3, baseline.round_trip_count + 3, len(called_macro))
    assert "| sample | 2,824 | 90 | 163 kB |" in report.format_overhead({"sample": Overhead(2824, 90, 163_232)})
