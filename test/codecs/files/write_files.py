"""Writes test files with libraries that are not ours: write_files.py FOLDER, which must hold orders.csv."""
import datetime as dt
import os
import sys
import uuid
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

os.chdir(sys.argv[1])

orders = pa.csv.read_csv("orders.csv", convert_options=pa.csv.ConvertOptions(strings_can_be_null=True))
for codec in ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]:
    pq.write_table(orders, f"arrow-{codec}.parquet", compression=codec, row_group_size=2500, data_page_size=2000)
pq.write_table(orders, "arrow-int96.parquet", use_deprecated_int96_timestamps=True, version="1.0")
pq.write_table(orders, "arrow-v2.parquet", data_page_version="2.0", compression="zstd", write_page_checksum=True)
encodings = {"id": "DELTA_BINARY_PACKED", "amount": "BYTE_STREAM_SPLIT", "Shop Name": "DELTA_BYTE_ARRAY"}
pq.write_table(orders, "arrow-delta.parquet", use_dictionary=False, column_encoding=encodings)
pq.write_table(orders.slice(0, 0), "empty.parquet")
pq.write_table(orders.slice(0, 40), "small.parquet", compression="none", row_group_size=25)

duckdb.sql("SET TimeZone = 'UTC'")
for name, options in [("snappy", ""), ("zstd", ", COMPRESSION zstd, PARQUET_VERSION v2"), ("lz4", ", COMPRESSION lz4_raw")]:
    duckdb.sql(f"COPY (FROM read_csv('orders.csv')) TO 'duckdb-{name}.parquet' (FORMAT parquet{options})")

moment = 1_709_294_400_123_456_789  # 2024-03-01T12:00:00.123456789Z
columns = {
    "long": pa.array([2**63 - 1, -(2**53) - 1, None]),
    "unsigned": pa.array([2**64 - 1, 7, None], pa.uint64()),
    "u32": pa.array([2**32 - 1, 7, None], pa.uint32()),
    "flag": pa.array([True, False, None]),
    "single": pa.array([1.5, float("nan"), None], pa.float32()),
    "price": pa.array([Decimal("123.45"), Decimal("-0.01"), None], pa.decimal128(9, 2)),
    "wide": pa.array([Decimal("1234567890123456789012.5"), Decimal(42), None], pa.decimal128(38, 4)),
    "day": pa.array([dt.date(2024, 3, 1), dt.date(1969, 12, 31), None]),
    "ms": pa.array([moment // 10**6, -1, None], pa.timestamp("ms", "UTC")),
    "us": pa.array([moment // 10**3, -1, None], pa.timestamp("us", "UTC")),
    "ns": pa.array([moment, -1, None], pa.timestamp("ns", "UTC")),
    "wall": pa.array([moment, 0, None], pa.timestamp("ns")),
    "uuid": pa.array([uuid.UUID(int=1).bytes, uuid.UUID(int=255).bytes, None], pa.uuid()),
    "digits": pa.array(["12.5", "007", None]),
    "nothing": pa.nulls(3),
    "buyer": pa.array([{"ID": 1, "home": {"city": "Pune"}}, {"ID": None, "home": None}, None]),
    "tags": pa.array([[("a", 1), ("b", None)], [], None], pa.map_(pa.string(), pa.int32())),
    "lines": pa.array([[{"n": [1, None]}, None, {"n": []}], [], None]),
}
pq.write_table(pa.table(columns), "types.parquet")
pq.write_table(pa.table(columns), "types-v2.parquet", data_page_version="2.0", use_dictionary=False, store_decimal_as_integer=True)

lists = pa.table({"id": range(3000), "items": [list(range(row % 7)) for row in range(3000)]})
pq.write_table(lists, "lists.parquet", data_page_size=100, write_batch_size=10)

deep = 1
for _ in range(70):
    deep = {"a": deep}
pq.write_table(pa.table({"id": [deep]}), "deep.parquet", store_schema=False)
pq.write_table(pa.table({"id": [bytes(257 << 20)]}), "huge.parquet", compression="zstd", use_dictionary=False, write_statistics=False)
