"""One run of a command: its database, how it talks to the person who started it, and how it answers."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import registry
from registry_cli.progress import Progress
from registry_cli.screen import OutputError, Screen, is_terminal, write
from registry_cli.views.previews import PREVIEWS

Document = Mapping[str, Any]


class Invocation(registry.Observer):
    def __init__(self, *, json: bool) -> None:
        self.json = json
        self.database: str | None = None
        self.yes = False
        self.previewed = False
        self.bar = Progress()

    def open(self) -> "registry.Registry":
        return registry.Registry(self.database, observer=self)

    def aside(self) -> Screen:
        """Standard error, for all that is not the command's answer."""
        self.bar.stop()
        return Screen(sys.stderr, self.database)

    def warn(self, message: str) -> None:
        screen = self.aside()
        screen.item(("Warning:", "caution"), message)
        with suppress(OutputError):  # a lost warning must not stop a command between its write and its stamp
            screen.flush()

    def progress(self, task: str, done: int, total: int) -> None:
        self.bar.update(task, done, total)

    def confirm(self, action: str, preview: Document) -> bool:
        if self.yes or not (is_terminal(sys.stdin) and is_terminal(sys.stderr)):
            return True
        self.previewed, screen = True, self.aside()
        question = PREVIEWS[action](screen, preview)
        screen.flush()
        write(sys.stderr, f"\n{question} [y/N] ")
        try:
            return sys.stdin.buffer.readline().strip().lower() in (b"y", b"yes")
        finally:
            write(sys.stderr, "\n")

    def print_json(self, document: Document) -> None:
        import json

        self.bar.stop()
        write(
            sys.stdout,
            json.dumps(document, allow_nan=False, indent=2 if is_terminal(sys.stdout) else None) + "\n",
        )

    def show(self, document: Document, view: Callable[..., None], **options: Any) -> None:
        """Prints the answer: as JSON, or as `view(screen, document, **options)` draws it."""
        if self.json:
            self.print_json(document)
            return
        self.bar.stop()
        screen = Screen(sys.stdout, self.database)
        view(screen, document, **options)
        screen.flush()
