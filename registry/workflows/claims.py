"""What a record claims, beside what its log gives: under the owner's trust, and then under the reader's."""

from collections.abc import Mapping

import numpy as np

from registry.errors import VerificationError
from registry.protocol.events import counted
from registry.protocol.figures import disagreement
from registry.protocol.publication import Publication
from registry.protocol.replay import Replay
from registry.protocol.stated import across_releases
from registry.protocol.times import Times
from registry.record.bundle import CALLS, RESULTS, Record
from registry.record.calls_csv import first_false_line
from registry.release import VERSION
from registry.workflows.findings import Findings

SLACK = 3_600  # seconds by which authorities and witnesses that were asked together may differ
_TIMED = ("state", "segments", "restated")  # the results that depend on whom one trusts


def _check_page(record: Record, files: Mapping[str, bytes]) -> None:
    from registry.page.drawing import draw_site

    drawn = draw_site(record.results)
    for name in sorted((files.keys() | drawn.keys()) - {RESULTS, CALLS}):
        if files.get(name) != drawn.get(name):
            raise VerificationError(f"{name} does not show what {RESULTS} holds.")


def check_results(findings: Findings, record: Record, made: Publication, files: Mapping[str, bytes]) -> None:
    """`files` is empty for a zip alone. Anyone can name another release, so that excuses wording only."""
    stated, found, same_release = record.results, made.results(), record.claim.release == VERSION
    fault, unknown = (disagreement(stated, found), []) if same_release else across_releases(stated, found)
    if fault:
        raise VerificationError(f"In {RESULTS}, {fault}.")
    if unknown:
        findings.unconfirmed(
            "results", f"It states {unknown[0][:60]!r}, which this release does not compute."
        )
    if files and (line := first_false_line(files[CALLS], made.calls())):
        raise VerificationError(f"Line {line:,} of {CALLS} is not what the log gives.")
    if files and same_release:
        _check_page(record, files)
    elif files:
        findings.unconfirmed(
            "results",
            "Another release drew the page, so it is signed but was not compared with the figures. "
            "Verify record.zip alone, and draw your own page with --html.",
        )
    if any(made.replays):
        findings.passed(
            "results",
            "The published figures come out again, under the time and roots that the record states."
            + " Another release wrote its sentences and curves, which were not compared."
            * (not same_release),
        )
    for report in made.reports:
        if report["owner_reported"]:
            findings.unconfirmed("results", f"{report['name']}: its figures are owner-reported.")


def check_time(
    findings: Findings, stated: Publication, own: Publication, claimed: Times, times: Times
) -> None:
    """Whether the reader's roots and clock give what the owner's did. The owner may name more, or fewer."""
    advice = (
        f"rest on {', '.join(sorted(times.untrusted)[:5])}, which you have not said you trust. See --tsa-root."
        if times.untrusted
        else "are not those that your roots, witnesses and clock give. Rely on your own figures."
    )
    for study, found, theirs, ours in zip(own.studies, own.replays, stated.reports, own.reports, strict=True):
        name, experiment = study.terms.name, study.experiment
        if found and len(found.void):
            period = found.label(found.void[0])
            findings.unconfirmed(
                "time", f"{name}: the value for {period} was logged before it closed, and is void."
            )
        events = [entry.at for entry in (experiment.freeze, experiment.withdrawal) if entry]
        earlier = any(claimed.attested(at) + SLACK < times.attested(at) for at in events)
        differs = any(disagreement(theirs[key], ours[key]) for key in _TIMED)
        if earlier or (differs and not ours["void"]):
            findings.unconfirmed("time", f"{name}: its times {advice}")
    if authorities := sorted({each.authority for each in times.attestations}):
        findings.passed("time", f"Attested by {', '.join(authorities)}.")
    else:
        findings.passed(
            "time", "No authority that you trust has stamped it, so no call counts as prospective."
        )


def _unwitnessed_inputs(found: Replay, times: Times) -> int:
    """The prospective calls that rest on an input which only the log vouches for, and no witness saw in time."""
    played = found.played
    windows = np.flatnonzero(found.segments.windows["prospective"] & (played.book.needs > played.plan.at))
    pairs = zip(played.book.needs[windows].tolist(), played.schedule.opens[windows].tolist(), strict=True)
    return sum(times.witnessed(at) >= played.plan.calendar.opens_after(origin) for at, origin in pairs)


def check_witnessed(findings: Findings, own: Publication, times: Times) -> None:
    """An authority would stamp two logs with opposite calls alike. A witness cosigns only one."""
    for found in filter(None, own.replays):
        name = found.study.terms.name
        if count := int(found.segments.unwitnessed.sum()):
            findings.unconfirmed(
                "one_history",
                f"{name}: no witness that you trust cosigned {counted(count, 'prospective call')} in "
                "time, so the owner could have kept another log with other calls. See --witness.",
            )
        elif found.by_inputs and (count := _unwitnessed_inputs(found, times)):
            findings.passed(
                "one_history",
                f"{name}: the inputs of {counted(count, 'prospective call')} were stamped in time but not "
                "witnessed. If the owner makes them, another log could hold others. See --against and --witness.",
            )
