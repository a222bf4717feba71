"""The checks that Stream DaQ has, per window, on JSON from Kafka. It has no orphans and no memory of earlier windows."""

import json
import os
import sys

# A worker for each core, up to one for each partition.
os.environ.setdefault("PATHWAY_THREADS", str(min(6, len(os.sched_getaffinity(0)))))

import pathway as pw
from streamdaq.checks import WindowDataQualityCheck as Check
from streamdaq.measures import Count, DistinctCount, Max, MissingCount, Percentiles
from streamdaq.tasks import Task

WINDOW_MS = 15 * 60_000


class Order(pw.Schema):
    order_id: str
    at: int
    amount: float
    email: str | None
    coupon: str | None


def judge(job):
    counts = dict.fromkeys(["rows", "nulls", "duplicates"], 0)

    def read():
        settings = {"bootstrap.servers": job["brokers"], "group.id": job["name"], "auto.offset.reset": "earliest"}
        # One commit for the whole backlog. With timed commits, rows of the partitions read last are dropped as late.
        return pw.io.kafka.read(
            settings, f"{job['prefix']}.orders", schema=Order, format="json", mode="static", autocommit_duration_ms=None
        )

    def on_window(key, row, time, is_addition):
        sign = 1 if is_addition else -1
        counts["rows"] += sign * row["rows"]
        counts["nulls"] += sign * (row["no_email"] + row["no_coupon"])
        counts["duplicates"] += sign * (row["rows"] - row["keys"])

    task = Task(
        name=job["name"],
        input=read,
        output=lambda windows: pw.io.subscribe(windows, on_window),
        windowby_column="at",
        wait_for_late=5 * 60_000,
        include_streamdaq_metadata=False,
    )
    task.add_window_checks(
        Check("rows", Count("at")),
        Check("no_email", MissingCount("email")),
        Check("no_coupon", MissingCount("coupon")),
        Check("keys", DistinctCount("order_id")),
        Check("latest", Max("at")),
        Check("deciles", Percentiles("amount", percentiles=list(range(10, 100, 10)))),
        window=pw.temporal.tumbling(duration=WINDOW_MS),
    )
    # What a Session runs in a new process for each task. Run here, it is warm and its memory can be measured.
    task._pw_task_worker_function()
    pw.internals.parse_graph.G.clear()
    return counts


for line in sys.stdin:
    print(json.dumps(judge(json.loads(line))), flush=True)
