def call(history, months):
    changes = history["level"].diff().tail(months)
    if changes.count() < months:
        return None
    return changes.median() > 0
