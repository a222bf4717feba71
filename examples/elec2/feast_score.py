"""A --score command whose feeds come from Feast's point-in-time retrieval.

A degraded feed is retrieved as of 24 hours earlier. It answers with a score for each row, from which the
floor is derived. Usage: feast_score.py FOLDER, where certify.mjs has put market.csv and blocks.json.
"""

import json
import sys
from datetime import timedelta
from functools import lru_cache
from pathlib import Path

# Standard output is for answers alone.
answers, sys.stdout = sys.stdout, sys.stderr

import pandas as pd
from feast import Entity, FeatureStore, FeatureView, Field, FileSource, RepoConfig, ValueType
from feast.types import Float64

FEEDS = ["nswprice", "nswdemand", "vicprice", "vicdemand"]

folder = Path(sys.argv[1]).resolve()
blocks = json.loads((folder / "blocks.json").read_text())
market = pd.read_csv(folder / "market.csv", parse_dates=["time"], float_precision="round_trip")
market[["slot", "time", *FEEDS]].to_parquet(folder / "feeds.parquet")

store = FeatureStore(
    config=RepoConfig(
        project="elec2",
        provider="local",
        registry=str(folder / "registry.db"),
        online_store={"type": "sqlite", "path": str(folder / "online.db")},
        repo_path=folder,
        entity_key_serialization_version=3,
    )
)
slot = Entity(name="slot", join_keys=["slot"], value_type=ValueType.INT64)
view = FeatureView(
    name="market",
    entities=[slot],
    ttl=timedelta(days=2),
    schema=[Field(name=feed, dtype=Float64) for feed in FEEDS],
    source=FileSource(path=str(folder / "feeds.parquet"), timestamp_field="time"),
)
store.apply([slot, view])


def retrieve(holdout, lag):
    entities = pd.DataFrame({"slot": holdout["slot"], "event_timestamp": holdout["time"] - lag})
    found = store.get_historical_features(entities, [f"market:{feed}" for feed in FEEDS]).to_df()
    return found.sort_values("event_timestamp").set_index(holdout.index)


@lru_cache(maxsize=1)
def load(period):
    before = [block["start"] for block in blocks].index(period)
    holdout = market[market["block"] == before + 1]
    return blocks[before]["model"], holdout, retrieve(holdout, timedelta(0)), retrieve(holdout, timedelta(hours=24))


for line in sys.stdin:
    request = json.loads(line)
    model, holdout, now, earlier = load(request["period"])
    odds = model["bias"]
    for name, weight in model["weights"]:
        source = earlier if name in request["degraded"] else now if name in FEEDS else holdout
        odds = odds + weight * source[name]
    right = (odds > 0) == (holdout["class"] == 1)
    print(json.dumps(right.astype(int).tolist()), file=answers, flush=True)
