"""The public API. Each command is a method, and logs exactly what the command logs.

Workflows are imported where they are used, so that a command loads only what it needs.
"""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self

from registry.store.keys import Keys, default_home
from registry.workflows.aftermath import accounted
from registry.workflows.observer import Observer
from registry.workflows.session import Session

if TYPE_CHECKING:
    import pandas as pd

    from registry.attest.witness_http import WitnessServer
    from registry.ingest.sources import Source
    from registry.workflows.against import Against
    from registry.workflows.calling import Call
    from registry.workflows.method_files import MethodSource
    from registry.workflows.results import Report
    from registry.workflows.stamping import Root

PathLike = str | os.PathLike[str]
Document = dict[str, Any]


def _several(given: object) -> list[Any]:
    """One file, name or address may stand for a list of one."""
    return list(given) if isinstance(given, list | tuple) else [given]


def _database(path: PathLike | None) -> Path:
    return Path(path or os.environ.get("REGISTRY_DB") or "registry.db")


def _home(path: PathLike | None) -> Path:
    return Path(path) if path else default_home()


class Registry:
    """A registry on disk. It holds nothing open between calls, so several processes can share the file.

    Methods return what their command prints with `--json`. They raise InputError or UnavailableError when
    nothing was written, RefusedError when a refusal was logged, and VerificationError on a damaged log.
    `reason` is logged with whatever needs one: a surprising value, a read that spends a holdout, or any write
    to a restored database.
    """

    def __init__(
        self,
        path: PathLike | None = None,
        *,
        home: PathLike | None = None,
        observer: Observer | None = None,
        clock: Callable[[], float] = time.time,
        defer_stamps: bool = False,
    ) -> None:
        """`path` defaults to REGISTRY_DB or ./registry.db, and `home`, the folder of keys, to REGISTRY_HOME.

        `clock` gives POSIX seconds. It sets claimed times only: no clock of yours can earn prospective credit.
        With `defer_stamps`, or REGISTRY_DEFER_STAMPS=1, only `stamp` asks authorities and witnesses.
        """
        self.path = _database(path)
        self._keys, self._observer, self._clock = Keys(_home(home)), observer or Observer(), clock
        self._defer_stamps = defer_stamps or os.environ.get("REGISTRY_DEFER_STAMPS", "") not in ("", "0")

    def __repr__(self) -> str:
        return f"Registry({str(self.path)!r})"

    @contextmanager
    def _session(self, *, create: bool = False) -> Iterator[Session]:
        session = Session(self.path, self._keys, self._clock, self._observer, create=create)
        session.defer_stamps = self._defer_stamps
        with closing(session.store.database) as database, accounted(session), database.translated():
            yield session

    @classmethod
    def init(
        cls,
        path: PathLike | None = None,
        *,
        name: str | None = None,
        offline: bool = False,
        tsa: str | Sequence[str] = (),
        tsa_roots: "Root | Sequence[Root]" = (),
        home: PathLike | None = None,
        observer: Observer | None = None,
        clock: Callable[[], float] = time.time,
    ) -> Self:
        """Creates a registry and its key. `name` is public, like `alice.example/research`.

        Sigstore and DigiCert are asked for timestamps unless `offline`, or `tsa` gives other addresses.
        `tsa_roots` are PEM files, or PEM as bytes, that your own reports will trust.
        """
        from registry.workflows.ownership import create, first_settings, new_key

        key, settings = new_key(name), first_settings(offline, _several(tsa), _several(tsa_roots))
        registry = cls(path, home=home, observer=observer, clock=clock)
        with registry._session(create=True) as session:
            create(session, key, settings)
        return registry

    def append(
        self,
        dataset: str,
        data: "Source | Sequence[Source] | None" = None,
        *,
        period: str | None = None,
        values: Mapping[str, float | str] | None = None,
        close: str | None = None,
        source: str | None = None,
        revise: bool = False,
        rescale: bool = False,
        reason: str | None = None,
        dry_run: bool = False,
        **reading: Any,
    ) -> Document:
        """Logs one vintage: files, streams or DataFrames as `data`, or else one `period` with its `values`.

        The first append creates the dataset. `revise` accepts changed values, and `rescale` only a change of
        scale. `reading` takes the fields of `ReadOptions`, such as `columns={"close": "Adj Close"}`.
        """
        from registry.ingest.options import ReadOptions
        from registry.workflows.appending import Request, append

        sources = [] if data is None else _several(data)
        period = None if period is None else str(period)
        request = Request(
            dataset,
            sources,
            period,
            values or {},
            ReadOptions(**reading),
            close,
            source,
            revise,
            rescale,
            dry_run,
        )
        with self._session() as session:
            return append(session, request, reason)

    def new(
        self, name: str, *, kind: str = "direction", dataset: str | None = None, folder: PathLike = "."
    ) -> Document:
        """Writes a commented `NAME.toml` that fits `dataset`, by default the one last appended to."""
        from registry.workflows.starting import write_methodology

        with self._session() as session:
            return write_methodology(session, name, kind, dataset, Path(folder))

    def draft(self, methodology: "MethodSource", *, reason: str | None = None) -> "Report":
        """Logs a methodology, a TOML file or a dict, and so its cut. It reads no data."""
        from registry.workflows.freezing import draft

        with self._session() as session:
            return draft(session, methodology, reason)

    def fit(self, methodology: "MethodSource", *, reason: str | None = None) -> "Report":
        """Logs it and searches its grid on the development periods. Each new setting counts as a trial."""
        from registry.workflows.freezing import fit

        with self._session() as session:
            return fit(session, methodology, reason)

    def freeze(self, methodology: "MethodSource", *, reason: str | None = None) -> "Report":
        """Fits it and fixes it for good. The report has a `receipt` to announce. A repeat changes nothing."""
        from registry.workflows.freezing import freeze

        with self._session() as session:
            return freeze(session, methodology, reason)

    def evaluate(self, name: str, *, grid: bool = False, reason: str | None = None) -> "Report":
        """Opens the holdout: once, and once more with `grid`, which scores every setting on both sides."""
        from registry.workflows.reporting import evaluate

        with self._session() as session:
            return evaluate(session, name, grid, reason)

    def report(
        self, name: str, *, path: int | None = None, step: int | None = None, reason: str | None = None
    ) -> "Report":
        """Each segment's results, logged as a view. `path` refits the model on each run of that many periods."""
        from registry.workflows.reporting import view

        with self._session() as session:
            return view(session, name, path, step, reason)

    def compare(self, *names: str, reason: str | None = None) -> Document:
        """Scores experiments on the targets that they share, logged as a view."""
        from registry.workflows.reporting import compare

        with self._session() as session:
            return compare(session, names, reason)

    def call(
        self,
        name: str,
        value: "Call | None" = None,
        *,
        file: PathLike | IO[bytes] | None = None,
        period: str | None = None,
        reason: str | None = None,
    ) -> Document:
        """Submits `"up"`, `"down"` or a number; in a panel, a dict or Series of them, or a `file`.

        It is for the next window to open, or the one that starts with `period`.
        """
        from registry.workflows.calling import given_call, submit

        call = given_call(value, file)
        with self._session() as session:
            return submit(session, name, call, None if period is None else str(period), reason)

    def export(
        self,
        dataset: str,
        *,
        through: str | None = None,
        all: bool = False,
        sqlite: PathLike | None = None,
        reason: str | None = None,
    ) -> "pd.DataFrame":
        """The latest vintage, by default through the earliest cut, logged as a read. `sqlite` saves it too."""
        from registry.workflows.reporting import export

        with self._session() as session:
            return export(session, dataset, None if through is None else str(through), all, sqlite, reason)

    def note(self, name: str, text: str, *, reason: str | None = None) -> Document:
        """Adds a remark to an experiment's timeline. It is published with it, and can never be edited."""
        from registry.workflows.remarks import note

        with self._session() as session:
            return note(session, name, text, reason)

    def withdraw(self, name: str, *, reason: str) -> Document:
        """Ends an experiment. It stays in the record, scored on every window that had opened."""
        from registry.workflows.remarks import withdraw

        with self._session() as session:
            return withdraw(session, name, reason)

    def status(self) -> Document:
        """The datasets and experiments, and under `to_do` what is owed, overdue and due. It shows no result."""
        from registry.workflows.status import status

        with self._session() as session:
            return status(session)

    def log(self, name: str | None = None, *, last: int | None = None) -> list[Document]:
        """The entries in plain sentences: all, or one experiment's or dataset's; with `last`, only the latest."""
        from registry.workflows.status import entries

        with self._session() as session:
            return entries(session, name, last)

    def stamp(
        self,
        *,
        tsa: str | Sequence[str] = (),
        tsa_roots: "Root | Sequence[Root]" = (),
        forget: str | Sequence[str] = (),
        reason: str | None = None,
    ) -> Document:
        """Asks for the timestamp that is owed. Authorities and roots given here are used from now on.

        `forget` takes the addresses of authorities or witnesses to ask no more.
        """
        from registry.workflows.stamping import pay

        with self._session() as session:
            return pay(session, _several(tsa), _several(tsa_roots), _several(forget), reason)

    def publish(
        self, *names: str, out: PathLike, withhold: str | Sequence[str] = (), reason: str | None = None
    ) -> Document:
        """Writes the page and the record of these experiments, by default all that were frozen.

        `withhold` takes `"rule"`, `"data"` and names of columns.
        """
        from registry.workflows.publishing import publish

        with self._session() as session:
            return publish(session, names, Path(out), _several(withhold), reason)

    def verify(self, **options: Any) -> Document:
        """Checks this database, with the options of `registry.verify`. It shows no result."""
        return verify(self.path, **{"home": self._keys.home, "now": self._clock(), **options})

    def add_witness(self, url: str, *, key: str, reason: str | None = None) -> Document:
        """From now on, asks this witness to cosign whenever the authorities are asked."""
        from registry.workflows.stamping import add_witness

        with self._session() as session:
            return add_witness(session, url, key, reason)

    def show_key(self) -> Document:
        """The public `key` to announce, any `earlier` ones, and the `file` of the private key."""
        from registry.workflows.ownership import show_key

        with self._session() as session:
            return show_key(session)

    def export_key(self) -> str:
        """The private key, as REGISTRY_KEY takes it. Whoever has it can sign as you."""
        from registry.workflows.ownership import export_key

        with self._session() as session:
            return export_key(session)

    def rotate_key(self, *, reason: str | None = None) -> Document:
        """Hands the log to a new key, by an entry that both keys sign."""
        from registry.workflows.ownership import rotate_key

        with self._session() as session:
            return rotate_key(session, reason)

    def backup(self, path: PathLike) -> Document:
        """Copies the database to a new file. The copy holds every secret but the private key."""
        from registry.workflows.ownership import backup

        with self._session() as session:
            return backup(session, Path(path))


def verify(
    target: PathLike | None = None,
    *,
    key: str | None = None,
    tsa_roots: "Root | Sequence[Root]" = (),
    witnesses: str | Sequence[str] = (),
    since: PathLike | None = None,
    against: "Against | None" = None,
    run_code: bool = False,
    html: PathLike | None = None,
    now: float | None = None,
    home: PathLike | None = None,
    **reading: Any,
) -> Document:
    """Checks a published folder, zip or URL, or a database, and recomputes what it claims.

    Raises VerificationError if it is damaged or false. Otherwise `ok` says whether every claim was confirmed,
    and `reports` are the results as you can confirm them. `since` is an earlier copy; `against` is your own
    data, read with the `ReadOptions` in `reading`. `run_code` runs the record's Python with your rights.
    """
    from registry.attest.pinned import pinned_roots
    from registry.ingest.options import ReadOptions
    from registry.ledger.note import VerifierKey
    from registry.protocol.times import Trust
    from registry.workflows import verifying
    from registry.workflows.stamping import parse_witness, read_roots

    roots = tuple(dict.fromkeys((*read_roots(_several(tsa_roots)), *pinned_roots())))
    reader = verifying.Reader(
        key=None if key is None else VerifierKey.parse(key.strip()),
        trust=Trust(roots, tuple(map(parse_witness, _several(witnesses)))),
        now=time.time() if now is None else now,
        since=since,
        against=against,
        options=ReadOptions(**reading),
        run_code=run_code,
        keys=Keys(_home(home)),
    )
    return verifying.verify(
        _database(None) if target is None else target, reader, Path(html) if html else None
    )


def witness_key(*, home: PathLike | None = None) -> str:
    """The public key of the witness on this machine. The first call creates it."""
    from registry.attest import witness

    return witness.witness_key(_home(home))


def witness_server(
    allow: str | Sequence[str], *, port: int, host: str = "127.0.0.1", home: PathLike | None = None
) -> "WitnessServer":
    """A bound server that cosigns the logs of the allowed keys. Call its `serve_forever`."""
    from registry.attest import witness

    return witness.witness_server(_home(home), _several(allow), port, host)
