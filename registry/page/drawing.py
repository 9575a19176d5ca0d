"""The published page, drawn from a record's results alone."""

from collections.abc import Mapping, Sequence
from typing import Any


def _render(reports: Sequence[Mapping[str, Any]]) -> str:
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("registry.page"), autoescape=True)
    return environment.get_template("plain.html").render(reports=reports)


def file_names(names: Sequence[str]) -> list[str]:
    return ["index.html"]


def draw_site(results: Mapping[str, Any]) -> dict[str, bytes]:
    return {"index.html": _render(results["reports"]).encode()}


def draw_confirmed(results: Mapping[str, Any], findings: Mapping[str, Any]) -> bytes:
    return _render(results["reports"]).encode()


def draw_fragment(report: Mapping[str, Any]) -> str:
    return _render([report])
