"""Private keys, and the last checkpoint signed for each log. Both live outside the database.

A database that does not extend that checkpoint is an older copy or a fork.
"""

import os
import sys
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from registry.disk import sync_folder, write_synced
from registry.errors import InputError, UnavailableError, VerificationError
from registry.ledger.checkpoint import Checkpoint
from registry.ledger.note import SignerKey, VerifierKey, split_note


def default_home() -> Path:
    if home := os.environ.get("REGISTRY_HOME"):
        return Path(home)
    folders = {"win32": os.environ.get("APPDATA"), "darwin": "~/Library/Application Support"}
    folder = folders.get(sys.platform, os.environ.get("XDG_CONFIG_HOME")) or "~/.config"
    return Path(folder).expanduser() / "prospective-registry"


def _store(path: Path, content: bytes) -> None:
    """Replaces a file whole and durably."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    scratch = path.with_suffix(f".{os.urandom(6).hex()}.new")
    try:
        write_synced(scratch, content, permissions=0o600)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
    sync_folder(path.parent)


class Keys:
    def __init__(self, home: Path) -> None:
        self.home = home

    def _path(self, identity: bytes, suffix: str) -> Path:
        return self.home / f"{sha256(identity).hexdigest()[:32]}.{suffix}"

    def path_of(self, key: VerifierKey) -> Path:
        return self._path(str(key).encode(), "key")

    def save(self, key: SignerKey) -> None:
        try:
            _store(self.path_of(key.verifier), f"{key.encode()}\n".encode())
        except OSError as error:
            message = f"The key cannot be saved in {self.home}: {error.strerror}."
            raise UnavailableError(message, "Set REGISTRY_HOME to a folder that you can write to.") from None

    def signer(self, key: VerifierKey) -> SignerKey:
        """The private half of a key, from REGISTRY_KEY or else from its file."""
        path, text = self.path_of(key), os.environ.get("REGISTRY_KEY", "").strip()
        if text and os.path.exists(path):  # REGISTRY_KEY may be set for another registry
            with suppress(InputError):
                if (given := SignerKey.parse(text)).verifier == key:
                    return given
            text = ""
        try:
            found = SignerKey.parse(text or path.read_text("latin-1").strip())
        except OSError as error:
            raise UnavailableError(
                f"The private key of {key.name} cannot be read from {path}: {error.strerror}.",
                "Point REGISTRY_HOME at the folder that has it, or put the key in REGISTRY_KEY.",
            ) from None
        except InputError:
            found = None
        if found is None or found.verifier != key:
            raise UnavailableError(
                f"{'REGISTRY_KEY' if text else path} does not hold the private key of this registry.",
                "Give the text that `registry key export` printed for it since its last rotation.",
            )
        return found

    def last_signed(self, first_leaf: bytes) -> Checkpoint | None:
        path = self._path(first_leaf, "checkpoint")
        try:
            return Checkpoint.parse(split_note(path.read_bytes())[0])
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, VerificationError) as error:
            advice = "Restore it, or remove it if you are sure that the database is the latest."
            raise UnavailableError(
                f"{path}, the last checkpoint signed, cannot be read ({error}).", advice
            ) from None

    def remember(self, first_leaf: bytes, note: bytes) -> None:
        """Raises OSError."""
        _store(self._path(first_leaf, "checkpoint"), note)
