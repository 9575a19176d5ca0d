"""Which sections each kind of page has, and in what order."""

from collections.abc import Sequence

from registry.page.assurance import checking_section, findings_blocks, limits_section
from registry.page.blocks import Article, Block, Link, Links, Points, Section, Text
from registry.page.evidence import calls_section, checks_section, timeline_section
from registry.page.method import method_section
from registry.page.names import INDEX
from registry.page.opening import freeze_sentence, notices, opening, prospective_sentence, share_sentence
from registry.page.results import results_section, years_section
from registry.page.search import search_section
from registry.page.verdict import verdict_section
from registry.page.wording import Json, day


def _experiment(report: Json, results: Json | None, other_calls: str, closing: Sequence[Section]) -> Article:
    sections = [
        results_section(report),
        verdict_section(report),
        years_section(report),
        search_section(report),
        checks_section(report),
        timeline_section(report),
        calls_section(report, other_calls),
        method_section(report),
        *closing,
    ]
    eyebrow = f"Track record · {results['origin']}" if results else f"Report · {report['state']}"
    return Article(
        eyebrow, report["name"], opening(report, results), [each for each in sections if each.blocks]
    )


def published(report: Json, results: Json) -> Article:
    closing = [limits_section(results), checking_section(results)]
    article = _experiment(report, results, "Every call is in calls.csv.", closing)
    links = [Link("Check it yourself", f"#part-1-{len(article.sections)}")]
    links += [Link("All published experiments", INDEX)] * (len(results["reports"]) > 1)
    caveat = Text("These are results on paper, as the owner states them.", "aside")
    return article._replace(opening=[*article.opening, caveat, Links(links)])


def index(results: Json, pages: Sequence[str]) -> Article:
    """Experiments keep the order in which they were registered, so that the best is not put first."""
    sections = []
    for report, page in zip(results["reports"], pages, strict=True):
        blocks: list[Block] = [Text(report["hypothesis"], "claim")] * bool(report["hypothesis"])
        blocks.append(Text(f"{freeze_sentence(report)} {prospective_sentence(report)}"))
        if found := notices(report, results["withheld"]):
            blocks.append(Points(found, "notices"))
        sections.append(
            Section(report["name"], [*blocks, Links([Link(f"The record of {report['name']}", page)])])
        )
    lede = (
        f"{share_sentence(results, len(pages))} They were published on {day(results['published'])}, and are listed "
        "in the order in which they were registered. Results are on paper, as the owner states them."
    )
    sections += [limits_section(results), checking_section(results)]
    return Article("Track records", results["origin"], [Text(lede, "lede")], sections)


def confirmed(results: Json, findings: Json) -> list[Article]:
    heading = Article("Your own check", results["origin"], findings_blocks(results, findings), [])
    rest = "The owner's published folder lists every call."
    *others, last = results["reports"]
    articles = [_experiment(report, results, rest, []) for report in others]
    return [heading, *articles, _experiment(last, results, rest, [limits_section(results)])]


def in_notebook(report: Json) -> Article:
    return _experiment(report, None, "Every call is in the report's `calls`.", [])
