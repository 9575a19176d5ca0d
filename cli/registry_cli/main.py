"""The `registry` command."""

import gc

import click

import registry
from registry_cli.commands import data, experiments, keys, records, results, upkeep, witness
from registry_cli.parsing import Program, printing


@click.group(
    "registry",
    cls=Program,
    sections={
        "Start": [records.demo, upkeep.init, data.append, experiments.new],
        "Preregister": [experiments.draft, experiments.fit, experiments.freeze, results.evaluate],
        "Follow": [
            upkeep.status,
            results.report,
            results.compare,
            experiments.call,
            experiments.note,
            experiments.withdraw,
            data.export,
            upkeep.log,
        ],
        "Prove": [records.publish, records.verify, upkeep.stamp, witness.witness],
        "Keep safe": [keys.key, upkeep.backup],
    },
    params=[
        printing("--version", text=lambda _: f"registry {registry.__version__}", help="Show the version.")
    ],
    examples=["demo", "append --help"],
)
def main() -> None:
    """Preregister a rule, append observations, and publish a track record that a stranger can recompute."""


def run() -> None:
    """The program. Nearly all that it builds lasts until it ends, so looking for garbage is mostly waste."""
    gc.set_threshold(200_000)
    try:
        main()
    finally:
        gc.freeze()
