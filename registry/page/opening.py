"""The plain sentences that a page opens with, and whatever a reader must know before any figure."""

from collections.abc import Iterator

from registry.page.blocks import Block, Point, Points, Text
from registry.page.wording import (
    Json,
    baseline_name,
    day,
    dig,
    duration,
    headline,
    how_often,
    is_reused,
    is_submitted,
    listed,
    moment,
)
from registry.protocol.events import counted

_VERDICTS = {
    "undecided": "the evidence so far does not settle whether it beats the baseline",
    "supported": "the evidence that it beats the baseline has reached the bar set in advance",
    "worse": "the evidence that it does worse than the baseline has reached the bar set in advance",
}


def freeze_sentence(report: Json) -> str:
    frozen = report["frozen"]
    if frozen is None:
        return "This is a draft. The methodology is not frozen and may still change."
    if frozen["attested"] is None:
        return (
            f"The methodology was frozen on {moment(frozen['claimed'])}, by the owner's clock only. "
            "No trusted authority attests that, so no call counts as prospective."
        )
    claimed = day(frozen["claimed"])
    own = "" if claimed == day(frozen["attested"]) else f" The owner's clock said {claimed}."
    attested = f"{day(frozen['attested'])} at {frozen['attested'][11:19]} UTC"
    return f"The methodology was frozen no later than {attested}, as attested by {frozen['authority']}.{own}"


def prospective_sentence(report: Json) -> str:
    segment = report["segments"]["prospective"]
    whose = "The owner reports" if report["owner_reported"] else "It has"
    sentences = [f"{whose} {counted(segment['n'], 'prospective observation')}."]
    if segment.get("headline") is not None:
        hits = f" ({segment['hits']:,} of {segment['n']:,})" if "hits" in segment else ""
        sentences.append(
            f"Its {report['headline']['label']} there is {headline(report, segment['headline'])}{hits}, against "
            f"{headline(report, segment['baseline_headline'])} for {baseline_name(report)}"
            f"{'' if report['headline']['higher_is_better'] else '; lower is better'}."
        )
    if deadline := report["terms"]["deadline"]:
        sentences.append(f"Each call had a deadline {duration(deadline)} after its window opened.")
    if missed := segment.get("missed"):
        sentences.append(f"{counted(missed, 'window')} had no call.")
    if verdict := segment.get("verdict"):
        sentences.append(f"The verdict is {verdict}: {_VERDICTS[verdict]}.")
    if verdict == "supported" and (dig(segment, "e_highest_everywhere") or 0) < segment["family_bar"]:
        sentences.append("It has not reached the higher bar that allows for every frozen experiment.")
    return " ".join(sentences)


def share_sentence(results: Json, shown: int) -> str:
    frozen, published = results["experiments_frozen"], len(results["reports"])
    sentence = (
        f"{'This is' if shown == 1 else 'These are'} {shown:,} of {counted(frozen, 'frozen experiment')}"
    )
    hidden = frozen - published
    rest = f"; {hidden:,} {'is' if hidden == 1 else 'are'} not disclosed here" if hidden else ""
    return f"{sentence} in the owner's registry{rest}."


def due_sentence(report: Json) -> str:
    if not report["next_due"]:
        return "No further update is due." if report["frozen"] and not report["overdue"] else ""
    if report["overdue"]:
        return f"The next update has been due since {day(report['next_due'])}."
    return f"The next update is due once the next period closes, on {moment(report['next_due'])}."


def _standing(report: Json) -> Iterator[tuple[str, str]]:
    if withdrawal := report["withdrawal"]:
        reason = f"The owner's reason: “{withdrawal['reason']}”"
        if withdrawal["effective"]:
            scored = "Every window that opened before then is still scored"
            yield "Withdrawn", f"It was withdrawn on {day(withdrawal['effective'])}. {scored}. {reason}"
        else:
            claimed = f"The owner withdrew it on {day(withdrawal['claimed'])}"
            yield "Withdrawal not attested", f"{claimed}, but it is scored until that is attested. {reason}"
    if report["state"] == "ended":
        yield "Ended", f"It ran to {report['terms']['until']}, the last period that was set at the freeze."
    if report["superseded_by"]:
        yield (
            "Superseded",
            f"It was followed by {listed(report['superseded_by'])}. That changes nothing here.",
        )
    if report["supersedes"]:
        yield "A later version", f"It supersedes {report['supersedes']}, whose record stands apart."


def _faults(report: Json) -> Iterator[tuple[str, str]]:
    if report["overdue"]:
        missing = counted(report["overdue"], "closed period")
        yield "Overdue", f"The data lacks {missing}, so the latest results are not here."
    if is_reused(report):
        reads = counted(report["reads"]["holdout"]["before_freeze"], "logged read")
        yield "Reused holdout", f"{reads} touched it before the freeze, so its result is not out-of-sample."
    if late := report["segments"]["prospective"].get("late"):
        when = "The rule was fixed in time, but the data behind {} was attested only after the window had closed."
        yield "Data logged late", when.format(counted(late, "prospective call"))
    if void := report["void"]:
        periods = listed([*void[:5], *["others"] * (len(void) > 5)])
        yield (
            "Void values",
            f"Values for {periods} were logged before the period closed, and count as absent.",
        )
    if report["restated"]:
        yield (
            "Restated",
            "Data was revised later, and the same calls score differently on it. Both are shown.",
        )
    if report["restored"]:
        times = how_often(report["restored"])
        yield "Restored", f"The log was restored from an older copy {times}, so entries may have been lost."


def _disclosure(report: Json, withheld: Json | None) -> Iterator[tuple[str, str]]:
    if report["owner_reported"]:
        yield (
            "Owner-reported",
            "Data is withheld, so nobody else can recompute these results: they are the owner's word.",
        )
    if columns := dig(withheld, "columns"):
        yield "Columns withheld", f"The record leaves out the values of {listed(columns)}."
    if dig(withheld, "rule"):
        yield (
            "Rule withheld",
            "The log commits to the methodology but does not show it, so its calls cannot be made again. "
            "A call is prospective only if it was itself attested in time.",
        )
    elif report["terms"]["calls_from"] == "code" and withheld:
        yield (
            "Python code",
            "Its calls come from a program. Unless the reader runs that, with --run-code, a call earns "
            "prospective credit only if it was itself attested in time.",
        )
    if is_submitted(report):
        yield "Submitted calls", "The owner submits each call, so there is no rule and no historical segment."


def notices(report: Json, withheld: Json | None) -> list[Point]:
    cautions = [*_disclosure(report, withheld), *_faults(report), *_standing(report)]
    return [Point(f"{title}.", text) for title, text in cautions]


def opening(report: Json, results: Json | None) -> list[Block]:
    """`results` is None for a report that is no part of a record."""
    blocks: list[Block] = [Text(report["hypothesis"], "claim")] if report["hypothesis"] else []
    context = [freeze_sentence(report)]
    if report["frozen"]:
        context.append(prospective_sentence(report))
    closing = (
        [share_sentence(results, 1), f"It was published on {day(results['published'])}."] if results else []
    )
    context.append(" ".join([*closing, due_sentence(report)]).strip())
    blocks += [Text(text, "lede") for text in context if text]
    if found := notices(report, dig(results, "withheld")):
        blocks.append(Points(found, "notices"))
    return blocks
