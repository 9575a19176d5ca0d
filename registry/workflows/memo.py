"""Keeps `append` quick after years of daily appends.

Opening thousands of small entries costs more than all the rest of an append, so what they held when they were
checked is kept in one piece. Its MAC needs the private key and covers the log's root, so a memo that was
altered, or belongs to another history, is ignored. Nothing that shows or publishes a result uses it.
"""

import hmac
import marshal
import sys

from registry.protocol.catalogue import Dataset
from registry.workflows.session import Session

EVERY = 200  # small appends between one memo and the next
SMALL = 1 << 14  # bytes; a larger batch costs what it weighs, wherever it is kept


def _mac(session: Session, dataset: Dataset, size: int, content: bytes) -> bytes:
    """It names the interpreter too, since `marshal` may change between versions."""
    about = f"memo {sys.implementation.cache_tag} {dataset.ordinal}\n{session.log.checkpoint(size).text}"
    return hmac.digest(session.store.signer().secret(about.encode()), content, "sha256")


def recall(session: Session, dataset: Dataset) -> int:
    """Hands a dataset its memo, if it has a sound one. Returns the size of the log that it covers."""
    size, mac, content = session.store.database.memo(dataset.ordinal) or (0, b"", b"")
    if not 0 < size <= session.log.size or not hmac.compare_digest(
        mac, _mac(session, dataset, size, content)
    ):
        return 0
    dataset.batches |= marshal.loads(content)
    return size


def memorise(session: Session, dataset: Dataset, covered: int) -> None:
    def is_small(at: int) -> bool:
        return sum(map(len, dataset.batches[at][1].values())) <= SMALL

    if sum(is_small(at) for at in dataset.batches if at >= covered) >= EVERY:
        content = marshal.dumps({at: batch for at, batch in dataset.batches.items() if is_small(at)})
        size = session.log.size
        session.store.database.replace_memo(
            dataset.ordinal, size, _mac(session, dataset, size, content), content
        )
