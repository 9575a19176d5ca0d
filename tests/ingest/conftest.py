import io
import json
import math

import pytest

from registry.data.periods import format_period
from registry.errors import InputError
from registry.ingest.options import ReadOptions
from registry.ingest.reader import read


class Files:
    """Reads text, bytes, paths and DataFrames, and shows a reading as plain values."""

    def read(self, *sources, after=None, **options):
        encoded = [source.encode() if isinstance(source, str) else source for source in sources]
        streams = [io.BytesIO(source) if isinstance(source, bytes) else source for source in encoded]
        remembered = json.loads(json.dumps(after.layout)) if hasattr(after, "layout") else after
        return read(streams, ReadOptions(**options), remembered)

    def column(self, reading, name=None):
        """Values by period, or by series and period in a panel. The default is the first column."""
        rows = reading.observations
        values = rows.columns[name or next(iter(rows.columns))]
        found = {}
        for period, series, value in zip(rows.periods.tolist(), rows.series, values.tolist(), strict=True):
            label = format_period(period, reading.frequency)
            key = (rows.names[series], label) if rows.names != ("",) else label
            assert key not in found
            if not math.isnan(value):
                found[key] = value
        return found

    def values(self, *sources, column=None, **options):
        return self.column(self.read(*sources, **options), column)

    def refusal(self, *sources, **options):
        with pytest.raises(InputError) as caught:
            self.read(*sources, **options)
        return str(caught.value)


@pytest.fixture
def files():
    return Files()
