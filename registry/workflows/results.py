"""What the API returns: the command's JSON as a dict, with a little more for notebooks."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


class Report(dict[str, Any]):
    """An experiment's report. Its `calls` and its drawing hold nothing that its logged read does not cover."""

    def __init__(
        self,
        document: Mapping[str, Any],
        calls: Callable[[], Mapping[str, Any]],
        detail: Callable[[], Mapping[str, Any] | None],
    ) -> None:
        super().__init__(document)
        self._calls, self._detail = calls, detail

    def adding(self, fields: Mapping[str, Any]) -> "Report":
        return Report({**self, **fields}, self._calls, self._detail)

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return dict, (dict(self),)

    @property
    def calls(self) -> "pd.DataFrame":
        """A row for each call: origin, first, last, segment, series (in a panel), call, baseline, outcome."""
        import pandas as pd

        frame = pd.DataFrame(self._calls())
        return frame if frame["series"].astype(bool).any() else frame.drop(columns="series")

    @property
    def detail(self) -> Mapping[str, Any] | None:
        """What the page draws: curves, e-values, the grid, the parameter path and the methodology."""
        return self._detail()

    def _repr_html_(self) -> str:
        from registry.page.drawing import draw_fragment

        return draw_fragment({**self, "detail": self.detail})
