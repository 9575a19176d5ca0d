"""Every way in which a command can fail, as a message, a next step and an exit status."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click
from click.exceptions import Exit, NoArgsIsHelpError

import registry
from registry_cli import views
from registry_cli.invocation import Invocation
from registry_cli.screen import OutputError

FALSE, BAD_INPUT, REFUSED, UNCONFIRMED = 1, 2, 3, 4
DEFECT = 70  # not Python's own 1, which here would call a record false
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports the signals


def _failure(message: str, next_step: str | None) -> dict[str, Any]:
    return {"error": message, "next_step": next_step}


def _defect(error: BaseException) -> dict[str, Any]:
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return _failure(
        f"registry {registry.__version__} met a defect of its own at {place}: {error!r:.300}",
        "Please report it. `registry log --last 5` shows what was written.",
    )


def _explain(error: BaseException) -> tuple[int, dict[str, Any]]:
    match error:
        case registry.VerificationError():
            return FALSE, _failure(error.message, error.next_step) | (error.findings or {})
        case registry.RefusedError():
            return REFUSED, _failure(error.message, error.next_step) | {"diff": error.diff}
        case registry.RegistryError():
            return BAD_INPUT, _failure(error.message, error.next_step)
        case NoArgsIsHelpError():
            return BAD_INPUT, _failure("A command is needed.", f"See `{error.ctx.command_path} --help`.")
        case click.UsageError():
            path = error.ctx.command_path if error.ctx else "registry"
            return BAD_INPUT, _failure(error.format_message(), f"See `{path} --help`.")
        case KeyboardInterrupt():
            return INTERRUPTED, _failure("Interrupted.", "`registry log --last 5` shows what was written.")
        case OutputError(__cause__=OSError(strerror=cause)):
            step = "What the command logged stands: see `registry log`."
            return BAD_INPUT, _failure(f"The output cannot be written: {cause}.", step)
        case MemoryError():
            return BAD_INPUT, _failure("There is not enough memory.", "Use less data, or a larger machine.")
        case OSError():
            return BAD_INPUT, _failure(
                f"{error.filename or 'A file'} cannot be used: {error.strerror}.", None
            )
    return DEFECT, _defect(error)


def _tell(run: Invocation, failure: dict[str, Any]) -> None:
    with suppress(OutputError):
        if run.json:
            run.print_json(failure)
        elif "checks" in failure:
            run.show(failure, views.findings)
    with suppress(OutputError):
        screen = run.aside()
        views.failure(screen, failure)
        screen.flush()


@contextmanager
def reported(run: Invocation) -> Iterator[None]:
    """Nothing leaves this block but click's `Exit`, and its request to show the help."""
    try:
        yield
    except Exit:
        raise
    except (Exception, KeyboardInterrupt) as error:
        if isinstance(error, NoArgsIsHelpError) and not run.json:
            raise
        if isinstance(error, OutputError) and isinstance(error.__cause__, BrokenPipeError):
            raise Exit(PIPE_CLOSED) from None
        status, failure = _explain(error)
        _tell(run, failure)
        raise Exit(status) from None
    finally:
        run.bar.stop()
