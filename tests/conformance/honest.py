"""Records that tell the truth. Each takes a new owner."""

import shutil

from conformance.recipe import passes, read_with, unconfirmed
from record import scenarios as made
from registry.ledger.note import COSIGNATURE, SignerKey
from support import DATA
from support.owner import LEVELS, method
from support.simulator import Item, Simulator


def forward(n, **figures):
    return {"prospective": {"n": n, **figures}}


def true_levels(count=3):
    later = "".join(f"2025-{month:02}-28,{LEVELS[month]}\n" for month in range(1, count + 1))
    return (DATA / "nakshatra.csv").read_text() + later


def witnessed(simulator):
    simulator.witness = SignerKey.generate("witness.example", COSIGNATURE)
    return simulator.trusting(witnesses=[simulator.witness.verifier])


@passes(
    parameters={"threshold": -1},
    holdout_status="pristine",
    segments={"in_sample": {"n": 29, "hits": 26}, "holdout": {"n": 36, "hits": 18}} | forward(6, hits=3),
)
def worked_example(owner):
    return Simulator(made.worked(owner, 7))


@passes(segments=forward(2))
def position(owner):
    return Simulator(made.running(owner, "position"))


@passes(segments=forward(2))
def forecast(owner):
    return Simulator(made.running(owner, "forecast", refit={"every": 3}))


@passes(segments=forward(2))
def probability(owner):
    return Simulator(made.running(owner, "probability"))


@passes(segments=forward(2))
def ranking(owner):
    return Simulator(made.running(owner, "ranking"))


@passes(cut="2023-09", trials=2)
def share_as_cut_with_grid_and_folds(owner):
    rows = made.frozen(owner, "direction", cut="60%", validation={"scheme": "kfold", "folds": 3})
    owner.evaluate("study", grid=True)
    return Simulator(made.months(owner, rows))


@passes(segments=forward(10))
def back_filled_days(owner):
    return Simulator(made.back_filled(owner))


@passes(segments=forward(2, hits=1), restated={"prospective": {"hits": 2}})
def revision_is_restated(owner):
    return Simulator(made.revised(owner))


@passes(segments=forward(2, hits=1), void=[])
def void_value_appended_again(owner):
    return Simulator(made.voided(owner, again=True))


@unconfirmed("time", "is void", void=["2025-02"], segments=forward(0))
def void_value(owner):
    return Simulator(made.voided(owner, again=False))


@passes("signature", "handed the log")
def rotation_read_with_the_first_key(owner):
    first = made.worked(owner, 1).show_key()["key"]
    owner.rotate_key()
    return read_with(Simulator(owner.append_months([2])), key=first)


@passes(restored=1)
def restored_with_a_reason(owner):
    made.worked(owner, 1).backup(owner.folder / "copy.db")
    owner.note("ashwin", "This will be lost.")
    shutil.copy(owner.folder / "copy.db", owner.path)
    owner.note("ashwin", "Back again.", reason="the disk failed")
    return Simulator(owner)


@passes(state="withdrawn", segments=forward(2, last="2025-03"))
def withdrawal(owner):
    made.worked(owner, 2).at("2025-03-10").withdraw("ashwin", reason="March looks bad")
    return Simulator(owner.append_months([3, 4]))


@passes("completeness", "1 of 2 frozen", supersedes="undisclosed experiment 1", experiments_frozen=2)
def successor_of_an_undisclosed_experiment(owner):
    owner.evaluated().freeze(method("bharani", cut="none", supersedes="ashwin"))
    return Simulator(owner, "bharani")


@passes(holdout_status="reused")
def copy_shares_its_reads(owner):
    owner.evaluated().append("copy", DATA / "nakshatra.csv")
    owner.freeze(method("again", dataset="copy"))
    owner.evaluate("again", reason="a copy")
    return Simulator(owner, "again")


@passes(overdue=5)
def owner_stopped_reporting(owner):
    return read_with(Simulator(made.worked(owner)), now="2025-09-15T00:00:00Z")


@passes("time", "no call counts as prospective", segments=forward(0) | {"self_dated": {"n": 2}})
def never_stamped(owner):
    owner.authority.down = True
    return Simulator(made.worked(owner))


@passes("one_history", "extends the earlier copy")
def extends_an_earlier_copy(owner):
    earlier = Simulator(made.worked(owner, 1)).honest
    later = Simulator(owner.append_months([2]))
    parts = later.parts()
    parts.adopt(later.honest)
    return read_with(parts, since=earlier)


@passes("data", "agree with yours")
def agrees_with_the_readers_data(owner):
    return read_with(Simulator(made.worked(owner)), against=true_levels())


@passes("data", "agree with yours", segments=forward(2))
def split_that_changes_no_call(owner):
    rows = made.split(owner, "direction")
    return read_with(Simulator(owner), against=made.csv_of(rows))


@passes("replay", "stands by its own entry", segments=forward(3, hits=2))
def submitted_calls_witnessed(owner):
    simulator = witnessed(Simulator(made.forecaster(owner)))
    return read_with(simulator, witnesses=[str(simulator.witness.verifier)])


@unconfirmed("one_history", "no witness that you trust", segments=forward(3, hits=2))
def submitted_calls_unwitnessed(owner):
    return Simulator(made.forecaster(owner))


@passes("one_history", "stamped in time but not witnessed", segments=forward(2))
def inputs_stamped_but_unwitnessed(owner):
    return Simulator(made.running(owner, "direction", sources=None, delay=1, cut="none"))


@passes("replay", "its code was run", segments=forward(3, hits=2))
def code_that_is_run(owner):
    return read_with(Simulator(made.coded(owner)), run_code=True)


@unconfirmed("replay", "its code was not run", segments=forward(0))
def code_that_is_not_run(owner):
    return Simulator(made.coded(owner))


@unconfirmed(
    "replay", "its rule is withheld", parameters=None, segments=forward(0) | {"self_dated": {"n": 2}}
)
def rule_withheld(owner):
    return Simulator(made.worked(owner), withhold="rule")


@unconfirmed("results", "owner-reported")
def data_withheld(owner):
    return Simulator(made.running(owner, "forecast"), withhold="data")


@unconfirmed("replay", "an input is withheld", owner_reported=[])
def input_withheld(owner):
    return Simulator(made.running(owner, "direction"), withhold="signal")


@unconfirmed("time", "have not said you trust", segments=forward(0))
def authority_that_the_reader_does_not_trust(owner):
    return read_with(Simulator(made.worked(owner)), roots=[])


@unconfirmed("log", "A later release wrote")
def entry_of_an_unknown_kind(owner):
    simulator = Simulator(owner.evaluated())
    simulator.insert(Item("audit", {"time": 0}), simulator.first("freeze"))
    return simulator


@unconfirmed("log", "A later release wrote")
def entry_that_needs_an_unknown_feature(owner):
    simulator = Simulator(owner.evaluated())
    simulator.first("append").leaf["needs"] = ["ticks"]
    return simulator


@unconfirmed("log", "A later release wrote")
def later_scoring_rules(owner):
    simulator = Simulator(owner.evaluated())
    simulator.first("freeze").body["scoring"] = 999
    return simulator


@unconfirmed("signature", "from a later release")
def later_record_format(owner):
    parts = Simulator(owner.evaluated()).parts()
    parts.manifest["format"] = 999
    return parts
