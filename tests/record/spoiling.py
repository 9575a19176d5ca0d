"""Seeded random damage to a record, nearly all of it signed again by its owner."""

import json
from copy import deepcopy

import numpy as np

from support.simulator import Item, encode

ODD = [
    *(None, True, 0, 1, 2, 7, -1, 2**31, 2**53, 10**30, 0.5, -0.0, 1e300, 1e-300),
    *("", "x", "level", "2021-12", "2023-06", "2025-02", "1000-01", "2999-12", "2024-03-15", "none", "50%"),
    *([], [0], [1, 1], ["level"], ["x", "x"], [[]], {}, {"": 1}, {"x": None}, {"n": 1}),
]
FLOATS = [np.nan, np.inf, 0.0, -1.0, 1e308, 5e-324, 0.5, 2.0**63, 24300.0]


def spoil_json(value, draw):
    """A copy with one value replaced, removed or repeated, at any depth."""
    if not (isinstance(value, dict | list) and value) or draw.random() < 0.08:
        return deepcopy(draw.choice(ODD))
    value = value.copy()
    key, how = draw.choice(list(value) if isinstance(value, dict) else range(len(value))), draw.random()
    if how < 0.1:
        del value[key]
    elif how < 0.15 and isinstance(value, list):
        value.append(value[key])
    else:
        value[key] = spoil_json(value[key], draw)
    return value


def spoil_bytes(data, draw):
    start = draw.randrange(len(data) + 1)
    stop = start + draw.choice([0, 1, 1, 1, 4, 8, len(data)])
    return data[:start] + draw.choice([b"", draw.randbytes(1), draw.randbytes(stop - start)]) + data[stop:]


def _blob(simulator, draw):
    item = draw.choice(
        [each for each in simulator.items if each.blobs and each.kind not in ("stamp", "settings")]
    )
    role, how = draw.choice(sorted(item.blobs)), draw.random()
    content = item.blobs[role]
    if how < 0.1:
        del item.blobs[role]
    elif how < 0.2:
        item.blobs[draw.choice(["factors/level", "values/", "series", "code", "holdout/x"])] = content
    elif how < 0.35 or role in ("methodology", "code") or not content:
        item.blobs[role] = spoil_bytes(content, draw)
    elif role in ("fit", "call"):
        item.blobs[role] = encode(spoil_json(json.loads(content), draw))
    else:
        dtype = "<i4" if role in ("periods", "series") else "<f8"
        numbers = item.numbers(role, dtype)
        place = draw.randrange(len(numbers))
        odd = FLOATS if dtype == "<f8" else [-1, 0, 2**31 - 1, numbers[0], numbers[-1] + 1, numbers[0] - 3]
        numbers[place : draw.choice([place + 1, len(numbers)])] = draw.choice(odd)
        item.put(role, numbers, dtype)


def _body(simulator, draw):
    item = draw.choice(
        simulator.all(draw.choice([each.kind for each in simulator.items] + ["draft", "freeze"] * 4))
    )
    body = spoil_json(item.body, draw)
    item.body = body if isinstance(body, dict) else {}


def _leaf(simulator, draw):
    item = draw.choice(simulator.items)
    if draw.random() < 0.3:
        item.kind = draw.choice(simulator.items).kind
    elif draw.random() < 0.3:
        item.rewrite_leaf = lambda leaf: spoil_bytes(leaf, draw)
    else:
        item.leaf = item.leaf | {
            draw.choice(["experiment", "supersedes", "datasets"]): draw.choice([None, 0, 1, [], [0]])
        }


def _order(simulator, draw):
    item, after = draw.sample(simulator.items, 2)
    if draw.random() < 0.4:
        simulator.remove(item)
    else:
        simulator.insert(draw.choice([item, Item.copy(item)]), after)


def spoiled(honest, draw):
    """The bytes of a signed record with one thing in it spoiled."""
    simulator, how = honest.fork(), draw.random()
    simulator.recompute = False
    if how < 0.8:
        draw.choice([_blob, _blob, _body, _body, _body, _leaf, _order])(simulator, draw)
    parts = simulator.parts()
    parts.manifest["release"] = "0"
    parts.results |= {"size": len(parts.leaves), "root": parts.note.decode().split("\n")[2]}
    if how > 0.95:
        name = draw.choice(["checkpoint", "leaves.jsonl", "openings.bin", "results.json"])
        return parts.zip(**{name: spoil_bytes(parts.members()[name], draw)})
    if how > 0.92:
        parts.results = spoil_json(parts.results, draw)
    elif how > 0.87:
        parts.report["segments"] = spoil_json(parts.report["segments"], draw)
    elif how > 0.8:
        manifest = spoil_json(parts.manifest, draw)
        parts.manifest = manifest if isinstance(manifest, dict) else {}
    return parts.zip()
