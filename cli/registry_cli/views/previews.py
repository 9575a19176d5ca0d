"""What is about to become permanent."""

PREVIEWS = dict.fromkeys(
    ("append", "freeze", "evaluate", "call"), lambda screen, found: f"Go ahead with {found}?"
)
