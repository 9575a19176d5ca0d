"""The file itself: its triggers, its views, and damage to each table."""

import random
import sqlite3
from contextlib import closing

import pytest

from registry.errors import InputError, RefusedError, RegistryError, VerificationError
from support.owner import LEVELS, method

KEYS = {"entries": "position", "blobs": "commitment", "checkpoints": "size"}
APPEND = "(SELECT min(position) FROM log WHERE kind = 'append')"
LAST = "(SELECT max(size) FROM checkpoints)"
DAMAGE = [
    "UPDATE entries SET leaf = replace(leaf, '\"read\"', '\"note\"')",
    "UPDATE entries SET leaf = x'ff00' WHERE position = 3",
    "UPDATE entries SET leaf = 7 WHERE position = 0",
    "UPDATE entries SET position = -1 WHERE position = 4",
    f"UPDATE entries SET body = replace(body, '2024-12', '2024-11') WHERE position = {APPEND}",
    f"UPDATE entries SET salt = '' WHERE position = {APPEND}",
    "DELETE FROM entries WHERE position = 5",
    f"DELETE FROM entries WHERE position = {LAST} - 1",
    "DELETE FROM entries",
    f"INSERT INTO entries SELECT {LAST}, leaf, salt, body FROM entries WHERE position = {APPEND}",
    "DROP TABLE entries",
    f"UPDATE blobs SET content = zeroblob(length(content)) WHERE entry = {APPEND}",
    f"UPDATE blobs SET salt = 1.5 WHERE entry = {APPEND}",
    "UPDATE blobs SET commitment = upper(commitment)",
    "DELETE FROM blobs",
    "DROP TABLE blobs",
    f"UPDATE checkpoints SET note = replace(note, 'test' || char(10), 'best' || char(10)) WHERE size = {LAST}",
    "UPDATE checkpoints SET note = x'ff'",
    f"DELETE FROM checkpoints WHERE size = {LAST}",
    "DELETE FROM checkpoints",
    "DROP TABLE checkpoints",
]


def select(owner, query):
    with closing(sqlite3.connect(owner.path)) as database:
        return database.execute(query).fetchall()


def force(owner, statement):
    triggers = select(owner, "SELECT name FROM sqlite_master WHERE type = 'trigger'")
    with closing(sqlite3.connect(owner.path)) as database:
        database.executescript("".join(f"DROP TRIGGER {name};" for (name,) in triggers) + statement)


@pytest.mark.parametrize("table", KEYS)
def test_triggers_refuse_every_way_of_changing_a_row(offline, table):
    key, before = KEYS[table], offline.with_history().path.read_bytes()
    for statement in (
        f"UPDATE {table} SET {key} = {key}",
        f"UPDATE OR REPLACE {table} SET rowid = rowid + 1",
        f"DELETE FROM {table}",
        f"REPLACE INTO {table} SELECT * FROM {table} ORDER BY rowid LIMIT 1",
        f"REPLACE INTO {table} SELECT * FROM {table} ORDER BY rowid DESC LIMIT 1",
        f"INSERT INTO {table} SELECT * FROM {table} WHERE true ON CONFLICT DO UPDATE SET {key} = {key}",
    ):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            select(offline, statement)
    assert offline.path.read_bytes() == before


def test_views_tell_the_story_of_the_log(offline):
    offline.evaluated().append_months([1])
    for refused in (lambda: offline.evaluate("ashwin"), lambda: offline.freeze(method(cut="2020-12"))):
        with pytest.raises(RefusedError):
            refused()
    offline.withdraw("ashwin", reason="It is a coin.")
    january, february = "2025-01-02T12:00:00Z", "2025-02-02T09:00:00Z"
    assert select(offline, "SELECT kind FROM log") == [(entry["kind"],) for entry in offline.log()]
    assert select(offline, "SELECT * FROM datasets") == [(0, "nakshatra", "monthly", None, january)]
    assert select(offline, "SELECT added, last FROM vintages") == [(73, "2024-12"), (1, "2025-01")]
    assert select(offline, "SELECT * FROM experiments") == [(0, "ashwin", january, january, february, 1)]
    reads = select(offline, "SELECT purpose, refused IS NOT NULL FROM reads")
    assert reads == [("freeze", 0), ("evaluate", 0), ("evaluate", 1)]


@pytest.mark.parametrize("statement", DAMAGE, ids=lambda statement: statement[:40])
def test_nothing_is_shown_signed_or_backed_up_from_a_damaged_table(offline, statement):
    force(offline.evaluated().at("2025-02-02"), statement)
    before, files = offline.path.read_bytes(), set(offline.folder.iterdir())
    for work in (
        offline.verify,
        offline.published,
        lambda: offline.report("ashwin"),
        lambda: offline.evaluate("ashwin", grid=True),
        lambda: offline.export("nakshatra", all=True),
        lambda: offline.append("nakshatra", period="2025-01", values={"level": LEVELS[1]}),
        lambda: offline.backup(offline.folder / "copy.db"),
    ):
        with pytest.raises(VerificationError):
            work()
    assert offline.path.read_bytes() == before and set(offline.folder.iterdir()) == files


def test_cutting_off_whole_transactions_makes_an_older_copy(offline):
    offline.evaluated().note("ashwin", "Regretted.")
    force(
        offline, f"DELETE FROM checkpoints WHERE size = {LAST}; DELETE FROM entries WHERE position >= {LAST}"
    )
    with pytest.raises(InputError, match="older copy"):
        offline.report("ashwin")


def test_a_garbled_or_truncated_file_gives_the_true_report_or_an_error(offline):
    (memory,) = (offline.evaluated().folder / "home").glob("*.checkpoint")
    sound, remembered, rng = offline.path.read_bytes(), memory.read_bytes(), random.Random(5)
    used = [at for at, byte in enumerate(sound) if byte]
    truth, errors = offline.report("ashwin")["segments"], 0
    for trial in range(150):
        spoiled = bytearray(sound)
        at = rng.choice(used) if trial % 3 else rng.randrange(0, len(sound), 4096) + rng.randrange(110)
        spoiled[at] ^= rng.randrange(1, 256)
        offline.path.write_bytes(spoiled if trial % 10 else sound[:at])
        memory.write_bytes(remembered)
        try:
            assert offline.report("ashwin")["segments"] == truth
        except RegistryError:
            errors += 1
    assert errors > 30
