"""What a record cannot prove, how to check the rest, and what a reader's own check found."""

import shlex

from registry.page.blocks import Block, Facts, Link, Links, Point, Points, Section, Text
from registry.page.wording import Json, day, moment, whole

_FILES = (
    Link("The signed record (record.zip)", "record.zip"),
    Link("Every call (calls.csv)", "calls.csv"),
    Link("Every figure (results.json)", "results.json"),
)
_LIMITS = (
    Point(
        "The owner supplied the data.",
        "False prices, or days left out, show only against a copy of your own.",
    ),
    Point(
        "The owner could have seen the holdout.",
        "It was already history, and the log counts only reads made through the registry.",
    ),
    Point(
        "Identity is unchecked.",
        "The key shows that one party signed all this, not who. That party could keep other registries, and show "
        "only the one that did well.",
    ),
    Point(
        "Results are on paper.",
        "Nothing here shows that a trade was made, or could have been at these prices.",
    ),
    Point(
        "A later record may exist.",
        "Entries cut from the end show only against an earlier copy, so keep this one.",
    ),
)
_TWO_LOGS = Point(
    "The owner could have kept two logs.",
    "An authority would stamp opposite calls alike. Only a witness that you trust rules that out.",
)
_TONES = {"passed": "good", "unconfirmed": "caution", "failed": "bad"}
_OUTCOMES = {
    "passed": "Every check passed.",
    "unconfirmed": "The record is intact, but not every claim could be confirmed.",
    "failed": "A check failed. Do not rely on this record.",
}


def limits_section(results: Json) -> Section:
    by_own_entry = any(report["credit"] != "inputs" for report in results["reports"])
    return Section(
        "What this record cannot prove", [Points([*_LIMITS, *[_TWO_LOGS] * by_own_entry], "limits")]
    )


def _identity(results: Json) -> Facts:
    return Facts(
        [
            ("Key", results["key"]),
            *(("Earlier key", key) for key in results["earlier_keys"]),
            ("Log", f"{whole(results['size'])} entries, with the root hash {results['root']}"),
            ("Published", f"{moment(results['published'])}, by the owner's clock"),
        ]
    )


def checking_section(results: Json) -> Section:
    # The owner chooses the name inside a key, and the reader pastes it into a shell.
    command = f"registry verify record.zip --key={shlex.quote(results['key'])} --html confirmed.html"
    blocks: list[Block] = [
        Text(
            "This page is the owner's statement, and proves nothing by itself. With your own copy of the registry "
            "program, this command checks the signature and the timestamps, computes every figure again, and draws "
            "the page from what it could confirm."
        ),
        Text(command, "command"),
        Text("Compare the key with one that the owner gave you earlier, or announced in public.", "aside"),
    ]
    if any(report["terms"]["calls_from"] == "code" for report in results["reports"]):
        advice = "Adding --run-code runs the owner's Python with your rights. Have someone read it first."
        blocks += [Text(advice, "aside")] * (not results["withheld"]["rule"])
    return Section("Check it yourself", [*blocks, Links(_FILES), _identity(results)])


def findings_blocks(results: Json, findings: Json) -> list[Block]:
    points = [
        Point(
            check["name"].replace("_", " ").capitalize(),
            " ".join(check["notes"]),
            check["status"].capitalize(),
            _TONES[check["status"]],
        )
        for check in findings["checks"]
    ]
    return [
        Text(_OUTCOMES[findings["status"]], "claim"),
        Text(
            f"You checked this record on {day(findings['checked'])}. What follows was drawn on your machine, by your "
            "clock and the authorities that you trust, so it may differ from the owner's page. If someone sent you "
            "this file, it is only their word.",
            "lede",
        ),
        Points(points, "marked"),
        _identity(results),
    ]
