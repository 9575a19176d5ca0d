"""Installs this checkout and the peers in an environment of their own, and times them there."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.options import parse

CHECKOUT = Path(__file__).parents[1]
ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")


def _uv(*arguments: str | Path) -> bool:
    return subprocess.run(["uv", "--quiet", *arguments]).returncode == 0


def install(cache: Path) -> Path:
    """Returns the environment's Python. A peer that cannot be installed is left out, and its rows say so."""
    python, wheels = cache / "env/bin/python", cache / "wheels"
    shutil.rmtree(wheels, ignore_errors=True)
    into = ("pip", "install", "--compile-bytecode", "--python", python)
    if not (
        (python.exists() or _uv("venv", "--python", sys.executable, cache / "env"))
        and _uv("build", "--wheel", "--out-dir", wheels, CHECKOUT)
        and _uv(*into, "--reinstall-package", "prospective-registry", *wheels.glob("*.whl"))
    ):
        sys.exit("This checkout could not be built and installed.")
    peers = Path(__file__).with_name("peers.txt")
    if not _uv(*into, "--requirements", peers):
        for line in peers.read_text().splitlines():
            _uv(*into, line.partition("#")[0].strip())
    return python


def main() -> int:
    cache = parse().cache
    if not shutil.which("uv"):
        sys.exit("The benchmarks need uv: https://docs.astral.sh/uv/")
    cache.mkdir(parents=True, exist_ok=True, mode=0o700)
    python = install(cache)
    # A copy, so that `registry` is imported from the wheel and not from the checkout.
    shutil.rmtree(code := cache / "code", ignore_errors=True)
    shutil.copytree(CHECKOUT / "benchmarks", code / "benchmarks")
    shutil.copytree(CHECKOUT / "tests/support", code / "support")
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "REGISTRY_"))
    }
    own = {f"{library}_NUM_THREADS": "1" for library in ONE_THREAD}
    own |= {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
    command = [str(python), "-m", "benchmarks.run", *sys.argv[1:], "--cache", str(cache)]
    return subprocess.run(command, cwd=code, env=inherited | own).returncode


sys.exit(main())
