"""The names of a site's files. A badge is named for its experiment, so that a README's link to it lasts."""

from collections.abc import Sequence
from itertools import chain, count

INDEX = "index.html"


def _stems(names: Sequence[str]) -> list[str]:
    """No two differ only in case, since many disks ignore it. The experiment that came first keeps its name."""
    taken, stems = {"index"}, []
    for name in names:
        candidates = chain([name], (f"{name}-{number}" for number in count(2)))
        stems.append(next(stem for stem in candidates if stem.lower() not in taken))
        taken.add(stems[-1].lower())
    return stems


def page_names(names: Sequence[str]) -> list[str]:
    return [INDEX] if len(names) == 1 else [f"{stem}.html" for stem in _stems(names)]


def badge_names(names: Sequence[str]) -> list[str]:
    return [f"{stem}.svg" for stem in _stems(names)]
