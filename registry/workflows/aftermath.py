"""What a command owes its user however it ends: what it wrote before failing, and that a stamp is owed."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from registry.errors import InputError, RegistryError, UnavailableError, VerificationError
from registry.workflows.session import Session
from registry.workflows.stamping import OWED, is_owed


@contextmanager
def accounted(session: Session) -> Iterator[None]:
    """InputError and UnavailableError mean that nothing was written, so one that follows a commit says so.

    The reminder reaches whoever reruns a command that was killed before its stamp, and finds nothing to do.
    """
    try:
        yield
    except (InputError, UnavailableError) as error:
        if written := session.store.written:
            kinds = ", ".join(entry.kind for entry in written)
            error.message += f" What the command had already logged stands ({kinds}): see `registry log`."
            error.args = (error.message,)
        raise
    except (VerificationError, KeyboardInterrupt):
        session.remind = False
        raise
    finally:
        with suppress(RegistryError), session.store.database.translated():
            if session.remind and not session.settings.offline and is_owed(session):
                session.observer.warn(OWED)
