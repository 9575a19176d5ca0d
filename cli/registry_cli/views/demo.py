"""The demo's story, on one screen."""

import os

from registry_cli.screen import Screen, quoted
from registry_cli.views import words
from registry_cli.views.words import Document


def _hits(segment: Document) -> str:
    return f"{segment['hits']} of {segment['n']}: {segment['hit_rate']:.0%}"


def demonstrated(screen: Screen, found: Document) -> None:
    report, appended = found["report"], found["append"]
    before, after, forward = (report["segments"][name] for name in ("in_sample", "holdout", "prospective"))
    screen.heading("A demo, run just now. The data is constructed and the clock is simulated.")
    screen.say("The claim: last month's change calls this month's direction.")
    screen.gap()
    screen.facts(
        [
            ("append", f"{appended['added']} months, {words.span(appended['first'], appended['last'])}."),
            (
                "fit",
                (
                    f"In sample, the best of {report['trials']} settings calls {_hits(before)}.",
                    "good",
                ),
            ),
            ("freeze", f"Signed and fixed for good, with {words.setting(report['parameters'])}."),
            (
                "evaluate",
                (
                    f"On the holdout it calls {_hits(after)}. "
                    f"To beat a coin it needed {after['hits_needed']}.",
                    "bad",
                ),
            ),
            ("edit it", f"Refused: {found['refused_edit']}"),
            ("look again", f"Refused: {found['refused_look']}"),
            (
                "append",
                f"{found['months']} more months make {forward['n']} prospective observations. The demo is offline, "
                "so no authority attested the freeze, and your own clock earns no credit.",
            ),
            ("publish", f"A page and its record: {os.path.join(found['site'], 'index.html')}"),
            (
                "verify",
                ("It verifies: a reader recomputes these figures, and sees both refusals.", "good")
                if found["verified"]
                else ("Not all of it could be confirmed.", "caution"),
            ),
        ]
    )
    screen.next(
        "open the page, and check the record as a stranger would",
        f"verify {quoted(found['site'])}",
        local=False,
    )
    screen.say("Then start your own with `registry init`.")
