"""The results that a record states: their shape, and how they compare with what the log gives."""

from collections.abc import Mapping, Sequence
from typing import Any

from registry.errors import VerificationError
from registry.protocol import bodies as shape
from registry.protocol.figures import disagreement
from registry.protocol.report import Report
from registry.protocol.segments import SEGMENTS
from registry.protocol.study import Study

# Wherever the log gives a field of one of these names, every release must state it. Never add to the list:
# records that are already published would fail.
REQUIRED = frozenset(
    """
    origin key size root published experiments_frozen withheld rule data columns reports
    name hypothesis kind terms state cut frozen claimed attested withdrawal effective holdout_status
    reads attempts granted refused before_freeze views edits_refused trials dataset_trials cuts_tried
    supersedes superseded_by restored overdue void next_call parameters restated owner_reported
    segments in_sample holdout interim self_dated prospective n first last missed unresolved late
    hits hit_rate baseline_hits p_baseline p_coin sharpe cagr max_drawdown turnover rmse mae brier
    top mean_excess p_permutation baseline e_value verdict
    """.split()  # noqa: SIM905
)
_WORDING = ("checks", "events", "detail", "baseline", "headline")  # of a report: its sentences and drawings
_NUMBERS = (REQUIRED - {"first", "last", "verdict", "top", "baseline"}) | frozenset(
    """
    bar family_bar clipped e_highest e_highest_everywhere e_mirrored_highest n_tested hits_tested hits_needed
    unscored p_fisher psr deflated_sharpe min_track_record r2_vs_baseline stopped
    """.split()  # noqa: SIM905
)


def _is_figure(value: Any) -> bool:
    if type(value) in (list, dict):
        return all(map(_is_figure, value.values() if type(value) is dict else value))
    return value is None or shape.is_number(value)


_number, _text = shape.optional(shape.is_number), shape.optional(shape.is_text)
_is_scored = shape.fields(n=shape.is_count, headline=_number, baseline_headline=_number)
_is_placed = shape.fields(first=_text, last=_text, missed=shape.is_count, unresolved=shape.is_count)


def _is_segment(value: Any) -> bool:
    return (
        _is_scored(value)
        and value.get("verdict") in (None, "supported", "worse", "undecided")
        and all(_number(value[key]) for key in value.keys() & _NUMBERS)
        and all(_is_figure(value[key]) for key in value.keys() - {"first", "last", "verdict"})
    )


def _are_segments(value: Any) -> bool:
    is_whole = shape.table_of(lambda segment: _is_segment(segment) and _is_placed(segment))
    return is_whole(value) and value.keys() == set(SEGMENTS) and bool(value["prospective"].get("verdict"))


_OWNERS_WORD = {
    "parameters": shape.optional(shape.is_object),
    "baseline": shape.is_text,
    "headline": shape.fields(
        key=shape.is_text, label=shape.is_text, percent=shape.is_flag, higher_is_better=shape.is_flag
    ),
    "segments": _are_segments,
    "gap": _number,
    "restated": shape.optional(shape.table_of(_is_segment)),
    "warm_up": shape.is_count,
    "dropped": shape.is_count,
}


def stated_reports(results: Mapping[str, Any], studies: Sequence[Study]) -> dict[str, Report]:
    """By name. What will be passed on as the owner's word has a report's shape. Raises VerificationError."""
    reports, names = results.get("reports"), [study.terms.name for study in studies]
    if not (isinstance(reports, list) and all(map(shape.is_object, reports))):
        raise VerificationError("The results hold no list of reports.")
    if [each.get("name") for each in reports] != names:
        raise VerificationError("The results are not those of the experiments that the manifest lists.")
    for study, report in zip(studies, reports, strict=True):
        if not study.scorable and (field := shape.misfit(report, _OWNERS_WORD)):
            raise VerificationError(f"The owner's word for {field!r} of {study.terms.name} is malformed.")
    return dict(zip(names, reports, strict=True))


def _shared(stated: Any, found: Any, unknown: list[str]) -> tuple[Any, Any]:
    """Both sides without the fields that one release has and another need not."""
    if type(stated) is dict and type(found) is dict:
        unknown += [key for key in stated if key not in found]
        pairs = {key: _shared(stated[key], found[key], unknown) for key in found if key in stated}
        required = {key: found[key] for key in found if key in REQUIRED}
        return {key: a for key, (a, _) in pairs.items()}, required | {key: b for key, (_, b) in pairs.items()}
    if type(stated) is list and type(found) is list and len(stated) == len(found):
        items = [_shared(a, b, unknown) for a, b in zip(stated, found, strict=True)]
        return [a for a, _ in items], [b for _, b in items]
    return stated, found


def _without_wording(results: Mapping[str, Any]) -> dict[str, Any]:
    reports = [{key: each[key] for key in each if key not in _WORDING} for each in results["reports"]]
    return {**results, "reports": reports}


def across_releases(stated: Mapping[str, Any], found: Mapping[str, Any]) -> tuple[str | None, list[str]]:
    """For another release's results: the first false or missing figure, and the fields unknown to this one."""
    unknown: list[str] = []
    return disagreement(*_shared(_without_wording(stated), _without_wording(found), unknown)), unknown
