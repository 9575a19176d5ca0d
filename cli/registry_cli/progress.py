"""A progress bar on standard error, for work that lasts long enough to need one."""

import sys
import time
from typing import TYPE_CHECKING

from registry_cli.screen import is_terminal

if TYPE_CHECKING:
    import rich.progress

DELAY = 0.5  # seconds of work before a bar appears, so that a quick command never imports rich


class Progress:
    def __init__(self) -> None:
        self._started: float | None = None
        self._bar: rich.progress.Progress | None = None

    def update(self, task: str, done: int, total: int) -> None:
        self._started = self._started or time.monotonic()
        if self._bar is None:
            if done >= total or time.monotonic() - self._started < DELAY or not is_terminal(sys.stderr):
                return
            from rich.console import Console
            from rich.progress import Progress as Bar

            self._bar = Bar(console=Console(stderr=True), transient=True, redirect_stdout=False)
            self._bar.add_task(task, total=total, completed=done)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], description=task, completed=done, total=total)

    def stop(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None
