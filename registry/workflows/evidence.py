"""The reader, and what they bring to check a log against: an earlier copy of it, and their own data."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from registry.errors import InputError, VerificationError
from registry.ingest.options import ReadOptions
from registry.ledger.checkpoint import Checkpoint
from registry.ledger.log import Log
from registry.ledger.note import VerifierKey
from registry.protocol.bodies import check_body
from registry.protocol.catalogue import Dataset
from registry.protocol.disclosure import NOTHING, Withheld
from registry.protocol.study import Study
from registry.protocol.times import Trust
from registry.record.bundle import Record
from registry.record.targets import open_target
from registry.store.database import Database
from registry.store.keys import Keys
from registry.workflows.findings import Findings

if TYPE_CHECKING:
    from registry.workflows.against import Against

Target = str | os.PathLike[str]


@dataclass(frozen=True)
class Reader:
    key: VerifierKey | None
    trust: Trust
    now: float
    since: Target | None
    against: "Against | None"
    options: ReadOptions
    run_code: bool
    keys: Keys


@contextmanager
def database_log(path: Path) -> Iterator[Log]:
    """A database's log, checked against its checkpoint."""
    with closing(Database(path)) as database, database.translated():
        database.begin(write=False)
        log, note = Log(database.new_leaves(), database, check_body), database.note()
        database.rollback()  # it is append-only, so the rest can be read without keeping writers out
        log.check_against(note)
        yield log


def _checkpoint_of(copy: Target) -> Checkpoint:
    opened = open_target(copy)
    try:
        if isinstance(opened, Path):
            with database_log(opened) as log:
                return log.checkpoint()
        record = Record(opened.record)
        record.log.check_against(record.note)
        return record.log.checkpoint()
    except VerificationError as error:
        raise InputError(
            f"--since is damaged, so it proves nothing. {error.message}", "Give a sound copy."
        ) from None


def check_since(findings: Findings, log: Log, reader: Reader) -> str:
    """Returns the note for when the rest of `one_history` has been checked."""
    if reader.since is None:
        return "No earlier copy was given to --since, so a tail that was cut off would not show."
    earlier = _checkpoint_of(reader.since)
    with findings.checking("one_history"):
        if not log.extends(earlier):
            how = "is shorter than" if log.size < earlier.size else "does not begin with"
            raise VerificationError(f"Its log {how} the {earlier.size:,} entries of the earlier copy.")
    return f"It extends the earlier copy, of {earlier.size:,} entries."


def check_against(
    findings: Findings,
    datasets: Sequence[Dataset],
    studies: Sequence[Study],
    withheld: Withheld | None,
    reader: Reader,
) -> None:
    """`withheld` is None for a database, which may hold a sealed holdout, so that no value is quoted."""
    if reader.against is None:
        return
    from registry.workflows.against import check_data, check_scale, read_theirs

    for dataset, theirs in read_theirs(reader.against, datasets, reader.options).items():
        with findings.checking("data"):
            check_data(findings, dataset, theirs, withheld or NOTHING, values=withheld is not None)
            check_scale(findings, [each for each in studies if each.dataset is dataset])
