"""Writes recorded-games.json: seeded games, with their Shapley values and dividends as shapiq computes them.

Run it with `pip install shapiq`. values[S] is v(S), where bit i of S stands for player i.
"""

import json
from importlib.metadata import version
from pathlib import Path

import numpy as np
from shapiq import ExactComputer

random = np.random.default_rng(9)


def members(players):
    return (np.arange(2**players)[:, None] >> np.arange(players)) & 1


def classifier(players):
    """A linear classifier's accuracy when some of its inputs are replaced by noise."""
    inputs, noise = random.normal(size=(2, 500, players))
    weights = random.normal(size=players)
    labels = inputs @ weights + random.normal(size=500) > 0
    return [np.mean((np.where(degraded, noise, inputs) @ weights > 0) == labels) for degraded in members(players)]


GAMES = {
    "one player": [0.9, 0.6],
    "additive": 0.9 - members(4) @ [0.1, 0.05, 0.0, 0.2],
    "any two of three": 0.9 - 0.3 * (members(3).sum(axis=1) >= 2),
    "three together, and a minor one": 0.9 - 0.3 * members(5)[:, :3].all(axis=1) - 0.02 * members(5)[:, 4],
    "classifier": classifier(6),
    "random": random.uniform(-100, 100, size=2**8).round(2),
}


def record(name, values):
    values = np.asarray(values, dtype=float)
    players = int(np.log2(len(values)))
    computer = ExactComputer(n_players=players, game=lambda sets: values[sets.astype(int) @ (1 << np.arange(players))])
    shapley, moebius = computer("SV", order=1), computer("Moebius", order=players)
    return {
        "name": name,
        "values": values.tolist(),
        "shapley": [float(shapley[(player,)]) for player in range(players)],
        "dividends": [float(moebius[tuple(np.flatnonzero(row).tolist())]) for row in members(players)],
    }


recorded = {"shapiq": version("shapiq"), "games": [record(*game) for game in GAMES.items()]}
Path(__file__).with_name("recorded-games.json").write_text(json.dumps(recorded) + "\n")
