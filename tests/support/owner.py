"""An owner with a registry, a clock and an authority of their own, and the worked example to use them on."""

import itertools
from datetime import UTC, datetime

import registry
from support import DATA

THRESHOLDS = {"threshold": {"from": -6, "to": 6, "step": 1}}
ASHWIN = {
    "name": "ashwin",
    "hypothesis": "Last month's change calls this month's direction.",
    "dataset": "nakshatra",
    "kind": "direction",
    "cut": "2021-12",
    "level": "level",
    "rule": "100 * pct_change(level) > threshold",
    "parameters": THRESHOLDS,
}
DECEMBER = float((DATA / "nakshatra.csv").read_text().split(",")[-1])
# Per-cent moves in 2025. The frozen rule calls February to July down, down, up, up, down, up.
MOVES = (-3, -2, 2, 3, -4, 1, 2)
LEVELS = list(
    itertools.accumulate(MOVES, lambda level, move: round(level * (1 + move / 100), 2), initial=DECEMBER)
)


def moment(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def method(name="ashwin", **changes):
    """The worked example's methodology with some keys changed. None removes a key."""
    return {key: value for key, value in (ASHWIN | {"name": name} | changes).items() if value is not None}


class Listener(registry.Observer):
    def __init__(self):
        self.warnings = []

    def warn(self, message):
        self.warnings.append(message)


class Owner(registry.Registry):
    """`authority` is a running `support.authority.Authority`, or None to work offline."""

    def __init__(self, folder, authority=None, now="2025-01-02T12:00", *, init=True):
        folder.mkdir(exist_ok=True)
        self.folder, self.authority, self.listener = folder, authority, Listener()
        self.at(now)
        place = {"home": folder / "home", "observer": self.listener, "clock": lambda: self.now}
        super().__init__(folder / "registry.db", **place)
        if init:
            stamps = (
                {"tsa": authority.url, "tsa_roots": authority.root_pem} if authority else {"offline": True}
            )
            registry.Registry.init(self.path, name="example.org/test", **stamps, **place)

    @property
    def warnings(self):
        return self.listener.warnings

    @property
    def site(self):
        return self.folder / "site"

    def at(self, text):
        """Moves the owner's clock and the authority's together."""
        self.now = moment(text)
        if self.authority:
            self.authority.now = self.now
        return self

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def with_history(self):
        self.append("nakshatra", DATA / "nakshatra.csv")
        return self

    def evaluated(self):
        self.with_history().freeze(ASHWIN)
        self.evaluate("ashwin")
        return self

    def append_months(self, months=range(1, 8)):
        """Appends months of 2025, each on the second day of the next."""
        for month in months:
            self.at(f"2025-{month + 1:02}-02T09:00")
            self.append("nakshatra", period=f"2025-{month:02}", values={"level": LEVELS[month]})
        return self

    def published(self, *names, **options):
        self.publish(*names, out=self.site, **options)
        return self

    def verified(self, target=None, **options):
        """Verifies the site as a stranger who trusts the owner's authority, at the owner's time."""
        roots = [self.authority.root_pem] if self.authority else []
        return registry.verify(target or self.site, **{"tsa_roots": roots, "now": self.now, **options})


def status_of(findings, check):
    return next(each["status"] for each in findings["checks"] if each["name"] == check)
