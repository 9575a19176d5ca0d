"""Asking authorities and witnesses to vouch for the log. Their failure never fails a command."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from registry.errors import InputError, RegistryError
from registry.ledger.note import COSIGNATURE, VerifierKey
from registry.protocol.times import NEVER, describe, format_time
from registry.workflows.session import Session, Settings

Root = str | os.PathLike[str] | bytes

SKEW = 300  # seconds by which a token may differ from the local clock without remark
_MAX_PEM = 1 << 20
_TIME_CRITICAL = ("freeze", "append", "call", "withdraw")
OWED = "A stamp is owed. Run `registry stamp` soon: time counts only from then."


def read_roots(roots: Sequence[Root]) -> tuple[bytes, ...]:
    """Certificates from PEM files, or from PEM given as bytes."""
    from registry.ledger.tokens import roots_from_pem

    found: list[bytes] = []
    for root in roots:
        if isinstance(root, bytes):
            found += roots_from_pem(root)
            continue
        try:
            with Path(root).open("rb") as file:
                found += roots_from_pem(file.read(_MAX_PEM))
        except OSError as error:
            raise InputError(
                f"--tsa-root {root} cannot be read: {error.strerror}.", "Check the path."
            ) from None
        except InputError as error:
            raise InputError(f"--tsa-root {root}: {error.message}", error.next_step) from None
    return tuple(found)


def parse_witness(text: str) -> VerifierKey:
    key = VerifierKey.parse(text)
    if key.kind != COSIGNATURE:
        raise InputError(
            f"{key.name} is a log's key, not a witness's.", "Give what `registry witness key` prints."
        )
    return key


def with_authorities(settings: Settings, urls: Sequence[str], roots: Sequence[Root]) -> Settings:
    if urls:
        from registry.attest.client import check_url

        for url in urls:
            check_url(url)
    return replace(
        settings,
        authorities=tuple(dict.fromkeys((*settings.authorities, *urls))),
        roots=tuple(dict.fromkeys((*settings.roots, *read_roots(roots)))),
    )


def is_owed(session: Session) -> bool:
    """Whether something whose time matters has no trusted stamp."""
    log = session.log
    for entry in reversed(log.entries):
        if entry.kind in _TIME_CRITICAL or (entry.kind == "calls" and log.body(entry)["part"] == "later"):
            return session.times.attested(entry.at) == NEVER
    return False


def _last_cosigned(session: Session, key: VerifierKey) -> int:
    for entry in reversed(session.log.of_kind("stamp")):
        body = session.log.body(entry)
        if any(line.split(" ")[1:2] == [key.name] for line in body["cosignatures"]):
            return int(body["size"])
    return 0


def _unstamped(session: Session) -> dict[str, Any]:
    return {"offline": session.settings.offline, "owed": True, "time": None, "by": [], "witnesses": []}


def stamp(session: Session) -> dict[str, Any]:
    """Stamps the log as it was last committed, unless that is left to the `stamp` command.

    Call it outside a transaction: an authority may be slow.
    """
    return _unstamped(session) if session.defer_stamps else _ask(session)


def _ask(session: Session) -> dict[str, Any]:
    settings, warn, result = session.settings, session.observer.warn, _unstamped(session)
    if settings.offline:
        return result
    from registry.attest.client import Witness, ask

    keys = [(url, VerifierKey.parse(key)) for url, key in settings.asked_witnesses]
    witnesses = [Witness(url, key, _last_cosigned(session, key)) for url, key in keys]
    size = session.log.size
    answers = ask(session.store.note, session.log.tree, settings.authorities, settings.trust.roots, witnesses)
    for warning in answers.warnings:
        warn(warning)
    for _, token in answers.tokens:
        if token.root is None:
            warn(
                f"The token of {token.authority} chains to no root that you trust. Give its root to `stamp --tsa-root`."
            )
        elif abs(token.time - session.clock()) > SKEW:
            warn(
                f"{token.authority} says it is {format_time(token.time)}, "
                f"but this machine's clock says {format_time(session.clock())}."
            )
    try:
        if answers.tokens or answers.cosignatures:
            body = {
                "size": size,
                "tokens": [describe(token) for _, token in answers.tokens],
                "cosignatures": [line for _, line, _ in answers.cosignatures],
            }
            with session.writing():
                session.add(
                    "stamp", body, {f"token/{n}": response for n, (response, _) in enumerate(answers.tokens)}
                )
    except RegistryError as error:  # the command's own write stands
        warn(f"The stamp could not be logged. {error}")
    session.remind = False
    if proof := session.times.attestation(size - 1):
        trusted = [token.authority for _, token in answers.tokens if token.root]
        witnessed = [key.name for key, _, _ in answers.cosignatures]
        return result | {"owed": False, "time": format_time(proof.by), "by": trusted, "witnesses": witnessed}
    warn(OWED)
    return result


def _without(settings: Settings, urls: Sequence[str]) -> Settings:
    """What they have attested still counts."""
    asked = [*settings.authorities, *(url for url, _ in settings.asked_witnesses)]
    for url in set(urls).difference(asked):
        raise InputError(f"--forget {url[:200]} is not asked.", f"These are: {', '.join(asked) or 'none'}.")
    return replace(
        settings,
        authorities=tuple(url for url in settings.authorities if url not in urls),
        witnesses=tuple(("" if url in urls else url, key) for url, key in settings.witnesses),
    )


def pay(
    session: Session, urls: Sequence[str], roots: Sequence[Root], forget: Sequence[str], reason: str | None
) -> dict[str, Any]:
    """The `stamp` command. Authorities and roots given here are used from now on."""
    with session.writing(reason):
        session.store.own_up()
        session.change_settings(with_authorities(_without(session.settings, forget), urls, roots))
    last = next(entry.at for entry in reversed(session.log.entries) if entry.kind != "stamp")
    witnessed = not session.settings.asked_witnesses or session.times.witnessed(last) < NEVER
    if (proof := session.times.attestation(last)) and witnessed:
        return _unstamped(session) | {"owed": False, "time": format_time(proof.by)}
    return _ask(session)


def add_witness(session: Session, url: str, key: str, reason: str | None) -> dict[str, Any]:
    from registry.attest.client import check_url

    check_url(url)
    witness = parse_witness(key)
    with session.writing(reason):
        others = [each for each in session.settings.witnesses if each[1] != str(witness)]
        session.change_settings(replace(session.settings, witnesses=(*others, (url, str(witness)))))
    return {"url": url, "key": str(witness), "name": witness.name}
