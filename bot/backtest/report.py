"""The findings as one HTML page that needs no other file, and as a few lines of text."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from bot import charts
from bot.backtest.findings import Findings
from bot.backtest.replaying import DEPTH
from bot.config.projects import ProjectConfig
from bot.display import count, one_line
from bot.redaction import redact

_TEMPLATES = Path(__file__).with_name("templates")


def render(findings: Findings, project: ProjectConfig, bundle: str) -> str:
    pages = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {"redact": redact, "counted": count}
    return pages.get_template("report.html").render(
        found=findings,
        project=project,
        bundle=bundle,
        chart_css=charts.CSS,
        hit_chart=_hit_chart(findings),
    )


def summarize(findings: Findings) -> str:
    lines = [f"Replayed {count(len(findings.replayed), 'ticket')}:"]
    lines += [f"{number:7,} {ending}" for ending, number in findings.endings]
    if findings.scored:
        lines += [
            f"Top {top:<2} {findings.hits(top).percent:5.1f}%"
            f"   BM25 {findings.bm25_hits(top).percent:5.1f}%"
            for top in (1, 5, DEPTH)
        ]
    lines += [f"{name}: {share}" for name, share in findings.shares.items()]
    if findings.proposal:
        lines += ["The bot could learn these fields too:", *findings.proposal.split("\n")]
    return "\n".join(map(one_line, lines + findings.warnings))


def _hit_chart(findings: Findings) -> Markup:
    tops = range(1, DEPTH + 1)
    series = {
        "Mandelbot": [findings.hits(top).percent for top in tops],
        "BM25 text search": [findings.bm25_hits(top).percent for top in tops],
    }
    title = "Tickets with a fixed file among the first N suspects"
    return charts.lines([*map(str, tops)], series, title=title, percent=True)
