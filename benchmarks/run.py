"""What runs inside the benchmarks' environment."""

import os
import platform
import re
import sys
import tempfile
import warnings
from importlib import import_module, metadata
from pathlib import Path

from benchmarks.measure import Bench
from benchmarks.options import AXES, parse
from benchmarks.table import HEADER, print_header, print_line

PACKAGES = ("numpy", "pandas", "vectorbt", "scipy", "statsmodels", "arch", "sqlite-utils", "duckdb", "asexec")


def machine() -> str:
    details = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    versions = {each.name.replace("_", "-"): each.version for each in metadata.distributions()}
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, {platform.system()}, "
        f"Python {platform.python_version()}; "
        f"{', '.join(f'{name} {versions[name]}' for name in PACKAGES if name in versions)}."
    )


def compare(bench: Bench, names: list[str]) -> bool:
    """Returns whether all the answers agreed."""
    agreed = True
    print_header(HEADER)
    for name in names:
        try:
            for row in import_module(f"benchmarks.rows.{name}").rows(bench):
                print_line(row.cells(judged=not bench.quick))
                agreed &= row.agreement is None or row.agreement.holds
        except ModuleNotFoundError as error:
            print_line([name, "", f"{error.name} is not available", *[""] * (len(HEADER) - 3)])
    return agreed


def main() -> int:
    options = parse()
    warnings.filterwarnings("ignore", module="registry")  # advice on the timed rules
    print(machine(), end="\n\n")
    with tempfile.TemporaryDirectory(dir=options.cache) as scratch:
        bench = Bench(options.cache, Path(scratch), options.quick)
        if options.scaling is None:
            return 0 if compare(bench, options.rows) else 1
        from benchmarks.scaling import print_growth

        for axis in options.scaling or AXES:
            print_growth(bench, axis)
    return 0


if __name__ == "__main__":
    sys.exit(main())
