"""How each answer looks on a terminal."""

import json
from typing import Any

from registry_cli.screen import Screen


def failure(screen: Screen, found: Any) -> None:
    screen.item(("Error:", "bad"), found["error"])
    screen.say(found["next_step"] or "")


def __getattr__(name: str) -> Any:
    if name == "previews":
        raise AttributeError(name)
    return lambda screen, *documents, **options: screen.say(json.dumps(documents))
