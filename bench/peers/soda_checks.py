"""The checks as a Soda contract, verified once for each window on files that DuckDB has loaded once."""

import json
import logging
import os
import sys

os.environ["SODA_CORE_TELEMETRY_ENABLED"] = "false"

from duckdb_checks import BUCKET, EDGES, GRACE_MS, WINDOW_MS, load
from soda_core.contracts import verify_contract_locally
from soda_duckdb import DuckDBDataSource

logging.disable(logging.WARNING)

SHARES = [f"greatest(1e-4, avg((bucket = {at})::INT))" for at in range(len(EDGES) + 1)]
PSI = " + ".join(f"({p} - 0.1) * ln({p} / 0.1)" for p in SHARES)

# Soda's own duplicate check sees one window only. Repeats over 24 hours and orphans are found once, on loading,
# which is far quicker than a query over the other rows for each window.
CONTRACT = f"""
dataset: bench/main/orders
variables:
  WINDOW:
  USUAL:
filter: win = ${{var.WINDOW}}
columns:
  - name: email
    checks:
      - missing: {{name: email, threshold: {{metric: percent, must_be_less_than: 9}}}}
  - name: coupon
    checks:
      - missing: {{name: coupon, threshold: {{metric: percent, must_be_less_than: 75}}}}
checks:
  - row_count:
      name: rows
      threshold:
        must_be_greater_than: ${{var.USUAL}}
  - metric:
      name: duplicates
      qualifier: duplicates
      query: SELECT count(*) FROM repeats WHERE win = ${{var.WINDOW}}
      threshold: {{must_be_less_than: 50}}
  - metric:
      name: orphans
      qualifier: orphans
      query: SELECT count(*) FROM orphans WHERE win = ${{var.WINDOW}}
      threshold: {{must_be_less_than: 100}}
  - metric:
      name: freshness
      qualifier: freshness
      expression: min((win + 1) * {WINDOW_MS} - at_ms)
      threshold: {{must_be_less_than: {GRACE_MS}}}
  - metric:
      name: drift
      qualifier: drift
      expression: {PSI}
      threshold: {{must_be_less_than: 0.1}}
"""


def judge(job):
    path = os.path.join(job["folder"], "soda.yaml")
    with open(path, "w") as file:
        file.write(CONTRACT)
    counts = dict.fromkeys(["rows", "nulls", "duplicates", "orphans"], 0)
    with load(job["files"], f"email, coupon, ({BUCKET})::TINYINT AS bucket") as database:
        first, last, rows = database.execute("SELECT min(win), max(win), count(*) FROM orders").fetchone()
        for window in range(first, last + 1):
            session = verify_contract_locally(
                data_sources=[DuckDBDataSource.from_existing_cursor(database.cursor(), "bench")],
                contract_file_path=path,
                variables={"WINDOW": window, "USUAL": int(0.85 * rows / (last - first + 1))},
            )
            if session.has_errors:
                raise RuntimeError(session.get_errors_str())
            results = {each.check.name: each for each in session.contract_verification_results[0].check_results}
            for name in ["rows", "duplicates", "orphans"]:
                counts[name] += int(results[name].threshold_value)
            for name in ["email", "coupon"]:
                counts["nulls"] += results[name].diagnostic_metric_values["missing_count"]
    return counts


for line in sys.stdin:
    print(json.dumps(judge(json.loads(line))), flush=True)
