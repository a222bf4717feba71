"""The checks as hand-written DuckDB SQL: each file is read once, and keys are compared as 64-bit hashes."""

import json
import sys

import duckdb

WINDOW_MS = 15 * 60_000
GRACE_MS = 5 * 60_000
WINDOWS_A_DAY = 96
# The deciles of `amount`. Given, where the checker has to learn them.
EDGES = [20, 28, 36, 45, 55, 67, 83, 107, 152]


def read(path):
    reader = "read_parquet" if path.endswith(".parquet") else "read_csv"
    return "{}('{}')".format(reader, path.replace("'", "''"))


def load(files, columns):
    """A database whose `orders` has these columns and each row's key, time and window; `repeats` has the surplus."""
    database = duckdb.connect()
    database.execute(f"""
        SET enable_progress_bar = false;
        CREATE TABLE accounts AS
            SELECT hash(account_id) AS account, min(epoch_ms("at")) AS opened_ms
            FROM {read(files["accounts"])} GROUP BY 1;
        CREATE TABLE orders AS
            SELECT hash(order_id) AS key, hash(account_id) AS account, epoch_ms("at") AS at_ms,
                   epoch_ms("at") // {WINDOW_MS} AS win, {columns}
            FROM {read(files["orders"])};
        -- Only keys that occur twice reach the window function, which sorts.
        CREATE TABLE repeats AS
            SELECT win FROM orders
            WHERE key IN (SELECT key FROM orders GROUP BY key HAVING count(*) > 1)
            QUALIFY win - lag(win) OVER (PARTITION BY key ORDER BY win) < {WINDOWS_A_DAY};
        CREATE TABLE orphans AS
            SELECT win FROM orders ANTI JOIN accounts
            ON orders.account = accounts.account AND opened_ms < (win + 1) * {WINDOW_MS} + {GRACE_MS};
    """)
    return database


BUCKET = "CASE {} ELSE {} END".format(
    " ".join(f"WHEN amount <= {edge} THEN {at}" for at, edge in enumerate(EDGES)), len(EDGES)
)

VERDICTS = f"""
    WITH buckets AS (
        SELECT win, bucket, count(*) AS n, count_if(no_email) AS no_email, count_if(no_coupon) AS no_coupon,
               max(at_ms) AS latest_ms
        FROM orders GROUP BY ALL
    ), shares AS (
        SELECT *, greatest(1e-4, n / sum(n) OVER (PARTITION BY win)) AS p,
               greatest(1e-4, sum(n) OVER (PARTITION BY bucket) / sum(n) OVER ()) AS q
        FROM buckets
    ), windows AS (
        SELECT win, sum(n) AS n, sum(no_email) AS no_email, sum(no_coupon) AS no_coupon,
               (win + 1) * {WINDOW_MS} - max(latest_ms) AS silence_ms, sum((p - q) * ln(p / q)) AS psi
        FROM shares GROUP BY win
    )
    SELECT n, no_email + no_coupon, coalesce(surplus, 0), coalesce(unmatched, 0),
           abs(n / median(n) OVER (ORDER BY win ROWS BETWEEN 672 PRECEDING AND 1 PRECEDING) - 1) > 0.15,
           no_email / n > 0.09, no_coupon / n > 0.75, surplus / n > 0.001, unmatched / n > 0.002,
           silence_ms > {GRACE_MS}, psi > 0.1
    FROM windows
    LEFT JOIN (SELECT win, count(*) AS surplus FROM repeats GROUP BY win) USING (win)
    LEFT JOIN (SELECT win, count(*) AS unmatched FROM orphans GROUP BY win) USING (win)
"""


def judge(job):
    columns = f"email IS NULL AS no_email, coupon IS NULL AS no_coupon, ({BUCKET})::TINYINT AS bucket"
    with load(job["files"], columns) as database:
        verdicts = database.execute(VERDICTS).fetchall()
    names = ["rows", "nulls", "duplicates", "orphans"]
    return {name: sum(verdict[at] for verdict in verdicts) for at, name in enumerate(names)}


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(judge(json.loads(line))), flush=True)
