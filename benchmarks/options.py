"""The command line, which is read both before and after the environment is made."""

import argparse
import getpass
import tempfile
from pathlib import Path

ROWS = ("grid", "permutations", "refits", "bootstrap", "bulk", "typed", "verify", "start")
AXES = ("series", "days", "experiments", "settings")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Prints a Markdown table of CPU times beside the peers'. Exits 1 if an answer disagrees.",
    )
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="only these comparisons")
    parser.add_argument(
        "--scaling", nargs="*", choices=AXES, help="instead, time every command as these grow (default: all)"
    )
    parser.add_argument("--quick", action="store_true", help="a tenth of the size; targets are not judged")
    parser.add_argument(
        "--cache",
        type=lambda text: Path(text).resolve(),
        default=Path(tempfile.gettempdir(), f"registry-benchmarks-{getpass.getuser()}"),
        help="keeps the environment and the inputs between runs (default: %(default)s)",
    )
    return parser.parse_args()
