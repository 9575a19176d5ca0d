"""The report: the claim, each segment against its baseline, and what a sceptic should know."""

from collections.abc import Mapping

from registry_cli.screen import Cell, Screen, Tone, quoted
from registry_cli.views import standing, words
from registry_cli.views.fits import grid, path
from registry_cli.views.statistics import everything
from registry_cli.views.words import SEGMENTS, Document, counted, number

_TESTS = {
    "direction": "are right more often than",
    "position": "earn more than",
    "forecast": "have smaller squared errors than",
    "probability": "have a lower Brier score than",
    "ranking": "pick series that earn more than",
}
_VERDICTS: dict[str, Tone] = {"supported": "good", "worse": "bad"}


def _row(found: Document, label: str, segment: Document) -> list[Cell]:
    count = number(segment["n"])
    if not segment["n"]:
        return [label, "no call was scored"]
    if "headline" not in segment:
        return [label, f"{count} scored, not shown while the holdout is sealed"]
    figures = [words.headline(found, segment.get(key)) for key in ("headline", "baseline_headline")]
    return [
        label,
        f"{number(segment.get('hits'))} of {count}" if found["kind"] == "direction" else count,
        *figures,
    ]


def _segment_row(found: Document, name: str) -> list[Cell] | None:
    segment, label = found["segments"][name], SEGMENTS[name]
    if name == "holdout" and found["holdout_status"] == "reused":
        label = "Holdout, reused: not out-of-sample"
    if name == "holdout" and found["holdout_status"] in ("none", "sealed"):
        return [label, "sealed" if found["holdout_status"] == "sealed" else "no holdout"]
    if name == "in_sample" and found["terms"]["calls_from"] == "submitted":
        return [label, "none, since calls are submitted"]
    if segment is None:
        return [label, "not fitted yet" if name == "in_sample" else "not shown"]
    if name == "prospective" and not segment["n"]:
        return [label, "0 prospective observations"]
    if name in ("interim", "self_dated") and not segment["n"]:
        return None
    return _row(found, label, segment)


def _header(found: Document, title: str) -> list[str]:
    if not found["headline"]:
        return [title]
    count = "Hits" if found["kind"] == "direction" else "Calls"
    return [title, count, words.capital(found["headline"]["label"]), "Baseline"]


def _verdict(found: Document) -> Cell | None:
    segment = found["segments"]["prospective"]
    if not found["frozen"] or "verdict" not in segment:
        return None
    scaled = found["kind"] == "position" and found["terms"]["calls_from"] != "submitted"
    family = counted(found["experiments_frozen"], "frozen experiment")
    e_value = f"{number(segment.get('e_value'))} (highest {number(segment.get('e_highest'))})"
    e_value = "withheld" if segment.get("e_value") is None else e_value
    allowance = f", and {number(segment.get('family_bar'))} allowing for the log's {family}"
    text = (
        f"{segment['verdict']}, on whether prospective calls {_TESTS[found['kind']]} the baseline"
        f"{' scaled to the same in-sample volatility' * scaled}. "
        f"The e-value is {e_value}. The bar is {number(segment.get('bar'))}"
        f"{allowance * (found['experiments_frozen'] > 1)}."
    )
    return text, _VERDICTS.get(str(segment["verdict"]), "plain")


def _holdout(found: Document) -> str | None:
    if not found["holdout_periods"]:
        return None
    segment = found["segments"]["holdout"] or {}
    status = {"pristine": "no earlier logged read", "reused": "read before the freeze", "sealed": "sealed"}
    text = f"{words.span(*found['holdout_periods'])}, {status[found['holdout_status']]}"
    if needed := segment.get("hits_needed"):
        apart = f" on the {number(segment.get('n_tested'))} calls that do not overlap"
        text += f". To beat a coin{apart * (segment.get('n_tested') != segment['n'])}: {number(needed)} hits needed."
    return text


def _restated(screen: Screen, found: Document) -> None:
    if isinstance(found["restated"], Mapping):
        later = {name: each for name in SEGMENTS if (each := found["restated"].get(name)) and each["n"]}
        screen.gap()
        rows = [_row(found, SEGMENTS[name], each) for name, each in later.items()]
        screen.table(_header(found, "Restated on the latest vintage"), rows)


def account(screen: Screen, found: Document, *, full: bool) -> None:
    """All of a report but its next step."""
    screen.heading(f"{found['name']} ({found['kind']}, {found['state']})")
    screen.say(found["hypothesis"])
    screen.gap()
    screen.facts(standing.origins(found), standing.INDENT)
    screen.gap()
    rows = [row for name in SEGMENTS if (row := _segment_row(found, name))]
    screen.table(_header(found, "Owner-reported, not recomputed" if found["owner_reported"] else ""), rows)
    _restated(screen, found)
    screen.gap()
    results = [("Baseline", found["baseline"] and str(found["baseline"])), ("Holdout", _holdout(found))]
    screen.facts(
        [*results, ("Verdict", _verdict(found)), *standing.conduct(found, full=full)], standing.INDENT
    )
    if full:
        everything(screen, found)
    elif failing := [check for check in found["checks"] if check["ok"] is False]:
        screen.heading(f"Checks that fail ({len(failing)} of {len(found['checks'])})")
        for check in failing:
            screen.item(("-", "bad"), check["answer"].removeprefix("No: "))


def _next_step(screen: Screen, found: Document, file: str | None) -> None:
    name, submitted = found["name"], found["terms"]["calls_from"] == "submitted"
    file = quoted(file or f"{name}.toml")
    if found["state"] == "draft" and not (submitted or found["segments"]["in_sample"]):
        screen.next("try it on the development periods", f"fit {file}")
    elif found["state"] == "draft":
        screen.next("when you are done editing, fix it for good", f"freeze {file}")
    elif not found["frozen"]:
        screen.next("see what is due", "status")
    elif found["holdout_status"] == "sealed":
        screen.next("open the holdout, which can be done once", f"evaluate {name}")
    elif submitted and found["state"] == "frozen" and not found["next_call"]:
        screen.next("call the next window before it opens", f"call {name} VALUE")
    elif found["overdue"]:
        screen.next("append the periods that have closed", f"append {found['dataset']['name']} FILE")
    else:
        screen.next("write the record", "publish --out site")


def report(screen: Screen, found: Document, *, full: bool, file: str | None = None) -> None:
    account(screen, found, full=full)
    if "grid" in found:
        grid(screen, found, full=full)
    if "path" in found:
        path(screen, found["path"], full=full)
    if "receipt" in found:
        screen.heading("Receipt")
        screen.say("Announce this where others can see the date. It does not give the rule away.")
        screen.say(found["receipt"]["text"], indent=2)
    _next_step(screen, found, file)
