"""How each answer looks on a terminal. A view draws a command's JSON document, and computes no result."""

from registry_cli.views.comparing import comparison
from registry_cli.views.data import appended, exported
from registry_cli.views.demo import demonstrated
from registry_cli.views.experiments import called, noted, started, withdrawn
from registry_cli.views.keys import created, key, witness_added, witness_key, witness_serving
from registry_cli.views.records import findings, published, verified
from registry_cli.views.summary import report
from registry_cli.views.upkeep import backed_up, entries, failure, stamped, status

__all__ = [
    "appended",
    "backed_up",
    "called",
    "comparison",
    "created",
    "demonstrated",
    "entries",
    "exported",
    "failure",
    "findings",
    "key",
    "noted",
    "published",
    "report",
    "stamped",
    "started",
    "status",
    "verified",
    "withdrawn",
    "witness_added",
    "witness_key",
    "witness_serving",
]
