"""Parses Spark's event log for plan operators and task metrics that do not scale."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

PlanNode = dict[str, Any]
PARTITION_COUNT = 8
MIN_SKEW_ROW_COUNT = 20_000  # Skew is not measured on shuffles of up to this many rows.


@dataclass
class PlanMetrics:
    unpartitioned_window_count: int = 0
    loop_join_count: int = 0  # Cross joins and nested-loop joins.
    max_result_bytes: int = 0  # The largest result that one task sent to the driver.
    skew: float = 1  # The maximum ratio of a task's shuffle rows to the mean of its stage.
    executor_ids: set[str] = field(default_factory=set)

    @property
    def is_scalable(self) -> bool:
        return (
            not (self.unpartitioned_window_count or self.loop_join_count)
            and self.max_result_bytes < 100_000
            and self.skew < 1.5
        )


def iterate_nodes(plan: PlanNode) -> Iterator[PlanNode]:
    yield plan
    for child in plan["children"]:
        yield from iterate_nodes(child)


def is_unpartitioned_window(node: PlanNode) -> bool:
    exchanges = (
        descendant["simpleString"] for descendant in iterate_nodes(node) if descendant["nodeName"] == "Exchange"
    )
    return bool(node["nodeName"] == "Window" and "SinglePartition" in next(exchanges, ""))


def parse_event_log(lines: list[str]) -> PlanMetrics:
    metrics, shuffle_counts_by_stage = PlanMetrics(), defaultdict(list)
    for event in map(json.loads, lines):
        if event["Event"].endswith("SQLExecutionStart"):
            nodes = list(iterate_nodes(event["sparkPlanInfo"]))
            metrics.unpartitioned_window_count += sum(map(is_unpartitioned_window, nodes))
            metrics.loop_join_count += sum(
                node["nodeName"] in ("BroadcastNestedLoopJoin", "CartesianProduct") for node in nodes
            )
        elif event["Event"] == "SparkListenerTaskEnd" and "Task Metrics" in event:
            task_metrics = event["Task Metrics"]
            metrics.executor_ids.add(event["Task Info"]["Executor ID"])
            metrics.max_result_bytes = max(metrics.max_result_bytes, task_metrics["Result Size"])
            shuffle_counts_by_stage[event["Stage ID"]].append(
                task_metrics["Shuffle Read Metrics"]["Total Records Read"]
            )
    for row_counts in shuffle_counts_by_stage.values():
        # A limit reads only some partitions, and a union those of several shuffles.
        largest_counts = sorted(row_counts)[-PARTITION_COUNT:]
        if len(row_counts) >= PARTITION_COUNT and sum(largest_counts) > MIN_SKEW_ROW_COUNT:
            metrics.skew = max(metrics.skew, max(largest_counts) * PARTITION_COUNT / sum(largest_counts))
    return metrics
