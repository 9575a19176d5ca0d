"""Records that are validly signed and stamped, by an owner who cheats."""

import json

from conformance.honest import forward, true_levels, witnessed
from conformance.recipe import fails, passes, read_with, unconfirmed
from record import scenarios as made
from registry.ledger.note import SignerKey
from support.authority import Authority
from support.owner import LEVELS, method, moment
from support.simulator import Item, Simulator, encode


def worked(owner, **options):
    return Simulator(made.worked(owner), **options)


def short(owner, **options):
    return Simulator(owner.evaluated(), **options)


def flip(item, place=-1):
    table = item.numbers("calls")
    table[place] *= -1
    item.put("calls", table)


def edit_fit(simulator, **changes):
    freeze = simulator.first("freeze")
    blob = json.loads(freeze.blobs["fit"])
    freeze.blobs["fit"] = encode(blob | {"fit": blob["fit"] | changes})


# Figures


@fails("results", "holdout.hits is stated as 30")
def false_hits(owner):
    parts = short(owner).parts()
    parts.report["segments"]["holdout"]["hits"] = 30
    return parts


@fails("results", "verdict is stated as 'supported'")
def false_verdict(owner):
    parts = worked(owner).parts()
    parts.report["segments"]["prospective"]["verdict"] = "supported"
    return parts


@fails("results", "baseline.sharpe is stated")
def false_baseline_figure(owner):
    parts = Simulator(made.running(owner, "position")).parts()
    parts.report["segments"]["holdout"]["baseline"]["sharpe"] = -3.5
    return parts


@fails("results", "segments.holdout is not stated")
def segment_left_out(owner):
    parts = short(owner).parts()
    del parts.report["segments"]["holdout"]
    return parts


@unconfirmed("results", "does not compute")
def figure_of_the_owners_invention(owner):
    parts = short(owner).parts()
    parts.report["segments"]["holdout"]["alpha"] = 0.4
    return parts


@fails("results", "experiments_frozen is stated as 1")
def losing_experiment_not_counted(owner):
    owner.evaluated().freeze(method("loser", cut="none"))
    parts = Simulator(owner, "ashwin").parts()
    parts.results["experiments_frozen"] = 1
    return parts


@fails("results", "not those of the experiments")
def report_left_out(owner):
    owner.evaluated().freeze(method("loser", cut="none"))
    parts = Simulator(owner).parts()
    parts.results["reports"].pop()
    return parts


@fails("results", "holdout_status is stated")
def false_fact_beside_withheld_data(owner):
    parts = short(owner, withhold="data").parts()
    parts.report["holdout_status"] = "none"
    return parts


@fails("results", "owner's word for 'segments'")
def owners_word_that_is_no_figure(owner):
    parts = short(owner, withhold="data").parts()
    parts.report["segments"]["holdout"]["hit_rate"] = "audited: 99%"
    return parts


# Calls and the freeze


@fails("replay", "does not follow from the rule")
def later_call_against_the_rule(owner):
    simulator = worked(owner)
    flip(simulator.last("calls"))
    return simulator


@fails("replay", "does not follow from the rule")
def holdout_call_against_the_rule(owner):
    simulator = short(owner)
    flip(simulator.first("calls", part="holdout"))
    return simulator


@fails("replay", "does not follow from the rule")
def call_against_the_code(owner):
    simulator = Simulator(made.coded(owner))
    flip(simulator.last("calls"))
    return read_with(simulator, run_code=True)


@fails("replay", "does not follow from the rule")
def losing_call_dropped_by_naming_a_later_vintage(owner):
    made.coded(owner).append("nakshatra", period="2025-04", values={"level": 99.5}, revise=True, reason="r")
    simulator = Simulator(owner)
    loser, revision = simulator.all("calls", part="later")[2], simulator.last("append")
    simulator.insert(loser, revision).body["through"] = revision
    return read_with(simulator, run_code=True)


@fails("log", "an earlier fit and vintage")
def call_from_a_vintage_yet_to_come(owner):
    simulator = Simulator(made.coded(owner))
    simulator.all("calls", part="later")[2].body["through"] = 10**9
    return simulator


@fails("replay", "Two calls are logged for one window")
def two_calls_for_one_window(owner):
    simulator = Simulator(made.forecaster(owner))
    first = simulator.first("call")
    simulator.insert(first.copy(), first).blobs["call"] = b'{"":1}'
    return simulator


@fails("log", "somewhere that the terms do not name")
def submitted_call_for_a_rule(owner):
    simulator = short(owner)
    call = Item("call", {"time": 0, "period": "2025-02"}, {"call": b'{"":1}'}, {"experiment": 0})
    simulator.insert(call, simulator.last("calls"))
    return simulator


@fails("replay", "fit.index is stated")
def setting_chosen_on_the_holdout(owner):
    simulator = short(owner)
    edit_fit(simulator, index=7, setting={"threshold": 1})
    return simulator


@fails("replay", "comes out as")
def coefficients_adjusted(owner):
    simulator = Simulator(made.running(owner, "forecast", cut="none"))
    fitted = json.loads(simulator.first("freeze").blobs["fit"])["fit"]["fitted"]
    fitted["coefficients"][0][""][0] *= 1.01
    edit_fit(simulator, fitted=fitted)
    return simulator


@fails("replay", "scales.clip is stated")
def verdict_scale_narrowed(owner):
    simulator = Simulator(made.running(owner, "position"), withhold="rule")
    freeze = simulator.first("freeze")
    freeze.body["scales"] = freeze.body["scales"] | {"clip": 1e-6}
    return simulator


@fails("replay", "logged scores (holdout)")
def false_grid(owner):
    owner.evaluated().evaluate("ashwin", grid=True)
    simulator = Simulator(owner)
    simulator.first("grid").put("holdout/hits", simulator.first("grid").numbers("holdout/hits") + 5)
    return simulator


@fails("log", "already frozen")
def second_freeze(owner):
    simulator = short(owner)
    simulator.insert(simulator.first("freeze").copy(), simulator.last("calls"))
    return simulator


@fails("log", "already frozen")
def rule_edited_after_the_freeze(owner):
    simulator = short(owner)
    draft = simulator.insert(simulator.first("draft").copy(), simulator.last("calls"))
    draft.blobs["methodology"] = draft.blobs["methodology"].replace(b">", b"<")
    return simulator


@fails("log", "moves the cut")
def cut_moved_at_the_freeze(owner):
    simulator = short(owner)
    simulator.first("freeze").body["cut"] = "2021-06"
    return simulator


@fails("log", "moves the cut")
def cut_that_the_terms_do_not_give(owner):
    simulator = short(owner, withhold="data")
    simulator.first("draft").body["cut"] = simulator.first("freeze").body["cut"] = "2021-06"
    return simulator


@fails("replay", "last is stated as '2023-12'")
def holdout_cut_short(owner):
    simulator = short(owner, withhold="rule")
    simulator.first("freeze").body["last"] = "2023-12"
    return simulator


@fails("replay", "not those of the methodology")
def terms_unlike_the_methodology(owner):
    simulator = short(owner)
    draft = simulator.first("draft")
    draft.body["terms"] = draft.body["terms"] | {"hypothesis": "Something grander."}
    return simulator


@fails("replay", "1 trials are stated, but 13 were made")
def trials_understated(owner):
    simulator = short(owner)
    simulator.first("read", purpose="freeze").body["trials"] = 1
    return simulator


@fails("replay", "supersede different things")
def predecessor_disowned(owner):
    owner.evaluated().freeze(method("bharani", cut="none", supersedes="ashwin"))
    simulator = Simulator(owner, "bharani")
    simulator.last("draft").leaf["supersedes"] = simulator.last("freeze").leaf["supersedes"] = None
    return simulator


@fails("log", "never frozen")
def draft_published_as_frozen(owner):
    owner.evaluated().draft(method("idea", cut="none"))
    parts = Simulator(owner).parts()
    parts.manifest["experiments"] = [0, 1]
    return parts


# Reads and disclosure


def peeked(owner):
    owner.with_history().export("nakshatra", all=True)
    owner.freeze(method())
    owner.evaluate("ashwin", reason="I exported it")
    return Simulator(owner)


@fails("completeness", "(read) is missing")
def unopened_read(owner):
    simulator = peeked(owner)
    parts = simulator.parts()
    del parts.openings[parts.where[simulator.first("read", purpose="export")]]
    return parts


@fails("log", "does not name the experiment and datasets")
def read_of_no_dataset(owner):
    simulator = peeked(owner)
    simulator.first("read", purpose="export").leaf["datasets"] = []
    return simulator


@fails("log", "reused holdout was evaluated with no reason")
def reused_holdout_without_a_reason(owner):
    simulator = peeked(owner)
    simulator.first("read", purpose="evaluate").body["reason"] = None
    return simulator


@fails("log", "more often than is allowed")
def second_evaluation(owner):
    simulator = short(owner)
    read = simulator.first("read", purpose="evaluate")
    simulator.insert(read.copy(), read)
    return simulator


@fails("log", "before any read of it")
def holdout_scored_with_no_read(owner):
    simulator = short(owner)
    simulator.remove(simulator.first("read", purpose="evaluate"))
    return simulator


@fails("log", "no read was logged for entry")
def freeze_with_no_read(owner):
    simulator = short(owner)
    simulator.remove(simulator.first("read", purpose="freeze"))
    return simulator


@fails("log", "no read was logged for this publication")
def publication_with_no_read(owner):
    simulator = short(owner)
    simulator.remove(simulator.last("read", purpose="publish"))
    return simulator


@fails("completeness", "(stamp) is missing")
def unopened_stamp(owner):
    simulator = short(owner)
    parts = simulator.parts()
    del parts.openings[parts.where[simulator.first("stamp")]]
    return parts


@fails("completeness", "'methodology' of entry")
def rule_missing_but_not_declared_withheld(owner):
    parts = short(owner, withhold="rule").parts()
    parts.manifest["withheld"]["rule"] = False
    return parts


@fails("completeness", "opens more than")
def opening_that_the_manifest_does_not_admit(owner):
    parts = short(owner).parts()
    parts.openings = parts.everything
    return parts


# Observations


@fails("replay", "does not admit to revising")
def revision_hidden_from_the_timeline(owner):
    simulator = Simulator(made.revised(owner))
    simulator.last("append").body |= {"added": 1, "revised": 0, "reason": None}
    return simulator


@unconfirmed("time", "voids the values")
def revision_hidden_behind_a_private_authority(owner):
    simulator, private = Simulator(made.revised(owner)), Authority()
    march = simulator.all("append")[3]
    simulator.last("append").body |= {"added": 1, "revised": 0, "reason": None}
    stamp = simulator.insert(simulator.following(march, "stamp").copy(), march)
    simulator.restamp(stamp, moment("2025-03-20"), private)
    return simulator.trusting(roots=[owner.authority.root, private.root])


@fails("replay", "one cell two values")
def true_and_false_value_in_one_append(owner):
    simulator = worked(owner)
    append = simulator.last("append")
    append.put("periods", [2025 * 12 + 2] * 2, "<i4")
    append.put("values/level", [LEVELS[3], 80.0])
    return simulator


@fails("replay", "columns that entry")
def column_hidden_from_comparison(owner):
    simulator = Simulator(made.running(owner, "direction"))
    simulator.last("append").body["columns"] = ["level"]
    return simulator


@fails("replay", "field 'last'")
def append_that_overstates_its_periods(owner):
    simulator = worked(owner, withhold="data")
    simulator.last("append").body["last"] = simulator.last("read").body["last"] = "2025-09"
    return simulator


@fails("data", "differ from yours")
def false_price(owner):
    truth = true_levels().replace(f"-02-28,{LEVELS[2]}", "-02-28,90")
    return read_with(worked(owner), against=truth)


@fails("data", "are left out")
def losing_day_left_out(owner):
    days = made.weekdays("2024-11-01", 40)
    rows = made.table(days)
    made.append(owner, rows, set(days) - {"2024-12-18"})
    owner.freeze(made.terms("direction", cut="none"))
    return read_with(Simulator(owner), against=made.csv_of(rows))


@unconfirmed("data", "depend on a rescaling")
def outcome_rescaled_to_meet_a_forecast(owner):
    rows = made.split(owner, "forecast")
    truth = {key: [2 * level, signal] for key, (level, signal) in rows.items()}
    return read_with(Simulator(owner), against=made.csv_of(truth))


# Time


def with_hindsight(owner):
    """Each month's signal arrives a month late, beside the move that it is to call."""
    rows = made.table()
    made.append(owner, rows | {("2024-12", ""): [rows["2024-12", ""][0], ""]}, made.MONTHS[:36])
    owner.freeze(made.terms("direction", rule="signal", parameters=None, sources=None, cut="none"))
    for number in (1, 2, 3):
        before, now = ((period, "") for period in made.MONTHS[34 + number : 36 + number])
        late = {before: [rows[before][0], rows[now][0] - rows[before][0]], now: [rows[now][0], ""]}
        made.append(owner.at(f"2025-{number + 1:02}-02T09:00"), late)
    return Simulator(owner)


@passes(segments=forward(0) | {"self_dated": {"n": 2, "hits": 2, "late": 2}})
def input_appended_after_its_outcome(owner):
    return with_hindsight(owner)


@fails("results", "prospective.n is stated as 2")
def late_input_claimed_as_prospective(owner):
    parts = with_hindsight(owner).parts()
    parts.report["segments"]["prospective"]["n"] = 2
    return parts


@fails("time", "over another message")
def token_over_another_checkpoint(owner):
    simulator = short(owner)
    simulator.all("stamp")[1].stamps = simulator.first("stamp")
    return simulator


@fails("time", "another time than the entry states")
def token_misdescribed(owner):
    simulator = short(owner)
    stamp = simulator.first("stamp")
    stamp.body["tokens"] = [stamp.body["tokens"][0] | {"time": 10**9, "by": 10**9}]
    return simulator


@fails("time", "is false")
def forged_cosignature(owner):
    simulator = witnessed(Simulator(made.forecaster(owner)))
    key, simulator.witness = simulator.witness.verifier, None
    simulator.following(simulator.first("call"), "stamp").body["cosignatures"] = [
        key.line(bytes([0] * 7 + [9] * 65))
    ]
    return read_with(simulator, witnesses=[str(key)])


def without_the_losers_stamp(owner):
    simulator = Simulator(made.forecaster(owner))
    simulator.remove(simulator.following(simulator.all("call")[1], "stamp"))
    return simulator


# One win over the baseline and one loss give the mean of (1 + b)(1 - b), for b from 0.1 to 0.9.
@unconfirmed("one_history", "no witness", segments=forward(2, hits=2, e_value=1 - 2.85 / 9))
def losers_stamp_left_out(owner):
    return without_the_losers_stamp(owner)


@fails("results", "e_value is stated as 1.5")
def losers_stamp_left_out_and_not_counted(owner):
    parts = without_the_losers_stamp(owner).parts()
    parts.report["segments"]["prospective"]["e_value"] = 1.5
    return parts


@unconfirmed("one_history", "no witness", segments=forward(2) | {"self_dated": {"n": 1}})
def call_made_after_its_window_opened(owner):
    simulator = Simulator(made.forecaster(owner))
    simulator.restamp(simulator.following(simulator.first("call"), "stamp"), moment("2025-02-01T00:00"))
    return simulator


def back_dated_withdrawal_of(owner):
    made.worked(owner, 4).withdraw("ashwin", reason="before March went wrong")
    simulator = Simulator(owner)
    simulator.first("withdraw").body["time"] = int(moment("2025-02-10"))
    return simulator


@passes(state="withdrawn", segments=forward(3, last="2025-04"))
def back_dated_withdrawal(owner):
    return back_dated_withdrawal_of(owner)


@unconfirmed("time", "have not said you trust", segments=forward(3))
def withdrawal_back_dated_by_a_private_authority(owner):
    simulator, private = back_dated_withdrawal_of(owner), Authority()
    withdrawal = simulator.first("withdraw")
    simulator.restamp(simulator.following(withdrawal, "stamp"), moment("2025-04-30"), private)
    return simulator.trusting(roots=[owner.authority.root, private.root])


@unconfirmed("time", "have not said you trust", frozen={"attested": "2025-01-02T12:00:01Z"})
def freeze_back_dated_by_a_private_authority(owner):
    simulator, private = short(owner), Authority()
    simulator.restamp(
        simulator.following(simulator.first("freeze"), "stamp"), moment("2025-01-01T01:00"), private
    )
    return simulator.trusting(roots=[owner.authority.root, private.root])


@unconfirmed("time", "are not those that your roots", segments=forward(2))
def trusted_root_left_out_of_the_manifest(owner):
    return worked(owner).trusting(roots=[])


@unconfirmed("time", "are not those that your roots", segments=forward(2))
def publication_back_dated_to_void_a_loss(owner):
    simulator = worked(owner)
    simulator.dated("2025-03-15")
    return simulator


@passes(segments=forward(0) | {"self_dated": {"n": 2}})
def rewritten_and_stamped_again(owner):
    simulator = worked(owner)
    for stamp in simulator.all("stamp"):
        simulator.restamp(stamp, owner.now)
    simulator.remove(*simulator.all("stamp")[:-1])
    return simulator


# Keys and histories


@unconfirmed("signature", "frozen before that key took over")
def rotation_into_an_announced_key(owner):
    made.worked(owner).rotate_key()
    return read_with(Simulator(owner), key=owner.show_key()["key"])


@fails("signature", "Both keys must sign")
def rotation_without_the_new_keys_consent(owner):
    owner.evaluated().rotate_key()
    simulator = Simulator(owner)
    rotation = simulator.first("rotate")
    rotation.signers = rotation.signers[0], SignerKey.generate(simulator.key.name)
    return simulator


@fails("signature", "Both keys must sign")
def rotation_without_the_old_keys_consent(owner):
    owner.evaluated().rotate_key()
    simulator = Simulator(owner)
    simulator.first("rotate").signers = simulator.key, simulator.key
    return simulator


@fails("signature", "not by the key that you gave")
def another_key_of_the_same_name(owner):
    return read_with(short(owner), key=str(SignerKey.generate("example.org/test").verifier))


@fails("signature", "its one init entry")
def second_init(owner):
    simulator = short(owner)
    simulator.insert(simulator.first("init").copy(), simulator.first("freeze"))
    return simulator


@fails("one_history", "is shorter than")
def tail_cut_off(owner):
    earlier = Simulator(made.worked(owner, 1))
    parts = earlier.parts()
    parts.adopt(earlier.honest)
    return read_with(parts, since=Simulator(owner.append_months([2])).honest)


def forked(owner):
    earlier = Simulator(made.forecaster(owner))
    earlier.first("call").blobs["call"] = b'{"":1}'
    return earlier


@fails("one_history", "does not begin with")
def two_histories(owner):
    simulator = forked(owner)
    return read_with(simulator, since=simulator.honest)


@fails("one_history", "does not begin with")
def fork_behind_an_unknown_entry(owner):
    simulator = forked(owner)
    simulator.insert(Item("audit", {"time": 0}), simulator.last("call"))
    return read_with(simulator, since=simulator.honest)


@unconfirmed("replay", "operations, and the limit is")
def years_of_permutations(owner):
    simulator = Simulator(made.running(owner, "ranking"), withhold="rule")
    simulator.recompute, draft, append = False, simulator.first("draft"), simulator.first("append")
    draft.body["terms"] = draft.body["terms"] | {"permutations": 10**7, "top": [4]}
    append.put("periods", [1000 * 12 + 5, *append.numbers("periods", "<i4")[1:]], "<i4")
    for item in (*simulator.all("append"), *simulator.all("read")):
        item.body["first"] = "1000-06"
    return simulator
