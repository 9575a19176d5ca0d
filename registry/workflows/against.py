"""`verify --against`: a record's data beside the reader's own."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

from registry.data.agreement import Cells, check_against
from registry.data.panel import Observations
from registry.data.vintage import Vintage
from registry.errors import InputError, VerificationError
from registry.ingest.options import ReadOptions
from registry.ingest.reader import read
from registry.protocol.appends import replacements
from registry.protocol.catalogue import Dataset
from registry.protocol.disclosure import Withheld
from registry.protocol.events import counted
from registry.protocol.observations import history_of
from registry.protocol.rescaling import rests_on_rescaling
from registry.protocol.study import Study
from registry.workflows.findings import Findings

if TYPE_CHECKING:
    from registry.ingest.sources import Source

Against: TypeAlias = "Source | Sequence[Source] | Mapping[str, Source]"


def _by_dataset(against: Against, datasets: Sequence[Dataset]) -> dict[Dataset, list["Source"]]:
    """A file goes with the only dataset, or is written `DATASET=FILE`."""
    named = {dataset.name: dataset for dataset in datasets}
    pairs: list[tuple[str, Any]] = list(against.items()) if isinstance(against, Mapping) else []
    for source in () if pairs else against if isinstance(against, list | tuple) else [against]:
        name, _, path = (
            source.partition("=") if isinstance(source, str) and not os.path.exists(source) else ("", "", "")
        )
        pairs.append((name, path) if path else (datasets[0].name if len(datasets) == 1 else "", source))
    found: dict[Dataset, list[Source]] = {}
    for name, source in pairs:
        if name not in named:
            raise InputError(
                "--against must say which dataset it is for.", f"Write DATASET=FILE, with {', '.join(named)}."
            )
        found.setdefault(named[name], []).append(source)
    return found


def read_theirs(
    against: Against, datasets: Sequence[Dataset], options: ReadOptions
) -> dict[Dataset, Observations]:
    """Each file is read as the owner's were. Raises InputError, which is no fault of the record's."""
    return {
        each: read(files, options, each.layout).observations
        for each, files in _by_dataset(against, datasets).items()
    }


def _examples(dataset: Dataset, cells: Cells, values: bool) -> str:
    places = []
    for cell in cells.examples[:5]:
        sides = (
            f": {cell.ours!r} in the record, {cell.theirs!r} in yours"
            if values and None not in (cell.ours, cell.theirs)
            else ""
        )
        places.append(
            f"{' '.join(filter(None, [cell.series, cell.column]))} in {dataset.calendar.label(cell.period)}{sides}"
        )
    return "; ".join(places) + "; ..." * (cells.count > len(places))


def check_data(
    findings: Findings, dataset: Dataset, theirs: Observations, withheld: Withheld, *, values: bool
) -> None:
    """Without `values` it quotes none: a database may hold a sealed holdout."""
    name, columns = dataset.name, [each for each in dataset.extent["columns"] if not withheld.hides(each)]
    history = history_of(dataset, columns)
    first, latest = (Vintage(history, revisions=revisions).advance().panel() for revisions in (False, True))
    found = check_against(first, latest, theirs) if columns else None
    if found is None or not (found.compared or found.left_out.count):
        findings.unconfirmed(
            "data", f"{name}: your file and the disclosed data have no value in common to compare."
        )
        return
    faults = {
        "differ from yours": found.different,
        "are left out": found.left_out,
        "are not in yours": found.not_theirs,
    }
    sentences = [
        f"{cells.count:,} {what} ({_examples(dataset, cells, values)})"
        for what, cells in faults.items()
        if cells.count
    ]
    if sentences:
        raise VerificationError(f"Of the values of {name}, {' and '.join(sentences)}.")
    beyond = f" Your file does not reach {found.uncovered:,} others." * bool(found.uncovered)
    findings.passed("data", f"{name}: {counted(found.compared, 'value')} agree with yours.{beyond}")
    if scaled := sum(map(len, found.factors.values())):
        findings.passed(
            "data", f"{name}: {scaled:,} series agree only up to one factor each, as after a split."
        )
    if found.revised.count:
        revised = _examples(dataset, found.revised, values=False)
        findings.passed(
            "data", f"{name}: {counted(found.revised.count, 'first value')} later revised ({revised})."
        )
    if (between := int(replacements(history)[1].sum()) - found.revised.count) > 0:
        findings.passed(
            "data",
            f"{name}: {counted(between, 'further change')} to values. What stood between a first and a latest one "
            "could not be compared; the timeline shows when it did.",
        )


def check_scale(findings: Findings, studies: Sequence[Study]) -> None:
    for study in studies:
        if study.scorable and rests_on_rescaling(study):
            findings.unconfirmed(
                "data",
                f"{study.terms.name}: its calls or outcomes depend on a rescaling after the freeze, and your "
                "file cannot confirm that. Check the split or dividend in the timeline against its source.",
            )
