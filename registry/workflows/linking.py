"""The same data under another name shares its reads."""

from registry.data.links import shares_a_column
from registry.data.panel import Panel
from registry.data.vintage import Vintage
from registry.protocol.catalogue import Dataset
from registry.protocol.observations import history_of
from registry.workflows.session import Session


def _latest(dataset: Dataset) -> Panel:
    return Vintage(history_of(dataset)).advance().panel()


def link_copies(session: Session, dataset: Dataset) -> None:
    """Done when a dataset is created, and again at each freeze for copies that were made a row at a time."""
    catalogue, own = session.catalogue, None
    for other in catalogue.datasets:
        alike = other.calendar.frequency == dataset.calendar.frequency
        if (
            alike
            and other not in catalogue.linked(dataset)
            and other.first <= dataset.last
            and dataset.first <= other.last
        ):
            own = own or _latest(dataset)
            if shares_a_column(own, _latest(other)):
                session.add("link", {}, datasets=[other.ordinal, dataset.ordinal])
                session.observer.warn(
                    f"{dataset.name} holds values of {other.name}, so they share their reads."
                )
