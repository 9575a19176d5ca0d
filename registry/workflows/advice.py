"""Where a methodology's calls could not earn prospective credit, and how to mend that."""

from registry.protocol.study import Study


def as_written(study: Study) -> list[str]:
    """About each input that cannot be stamped before the window opens."""
    reach = {} if study.submitted else study.caller().reach
    advice = []
    for column in sorted(set(reach) - study.on_trust):
        if reach[column].nearest == 0:
            mend = f"lag({column}, 1)" if study.terms.calls_from == "rule" else "`inputs` without it"
            advice.append(
                f"As written, no call can be prospective: `{column}` at an origin can be appended only after "
                f"the window has opened. Use {mend} or `delay = 1`, or name its public source in [sources]."
            )
    return advice


def if_withheld(study: Study) -> list[str]:
    """About a reader who cannot replay it, and so credits each call by its own entry."""
    if study.submitted or study.plan.lead:
        return []
    source = study.terms.calls_from
    how = "withheld" if source == "rule" else "withheld or not run by the reader"
    return [
        f"If the {source} is {how}, its calls earn no prospective credit, since each is logged after its "
        "window opens. `delay = 1` would have them logged in time."
    ]
