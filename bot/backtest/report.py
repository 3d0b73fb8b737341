"""The findings as one HTML page that needs no other file, and as a few lines of text."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from bot import charts
from bot.backtest.findings import Findings
from bot.backtest.replaying import DEPTH, Ending
from bot.config.projects import ProjectConfig
from bot.display import count
from bot.redaction import redact

_TEMPLATES = Path(__file__).with_name("templates")
_NO_HISTORY = (
    "No files were ranked: the repository has no commit as old as these tickets. A shallow clone "
    "needs `git fetch --unshallow`, and the bot's own clone a larger `history_depth`."
)
_NO_LINKS = (
    "No files were scored: no commit names a fixed ticket as `CORE-12`, `Bug 12` or `#12` does. "
    "Is this the repository, and the branch, that the fixes went to?"
)


def render(findings: Findings, project: ProjectConfig, bundle: str) -> str:
    pages = Environment(
        loader=FileSystemLoader(_TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["redact"] = redact
    return pages.get_template("report.html").render(
        found=findings,
        project=project,
        bundle=bundle,
        chart_css=charts.CSS,
        hit_chart=_hit_chart(findings),
        label_chart=_label_chart(findings, project),
        posting_chart=_posting_chart(findings),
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
    shares = {
        "Comments that list a file of the fix": findings.posted_rightly,
        "Files posted where no code changed": findings.posted_needlessly,
        "Agreement with the tracker's types": findings.agreement,
    }
    lines += [f"{name}: {share}" for name, share in shares.items() if share.whole]
    if all(each.ending is Ending.NO_HISTORY for each in findings.replayed):
        lines.append(_NO_HISTORY)
    elif not findings.scored and any(each.ending is Ending.UNLINKED for each in findings.replayed):
        lines.append(_NO_LINKS)
    return "\n".join(lines)


def _hit_chart(findings: Findings) -> Markup:
    tops = range(1, DEPTH + 1)
    series = {
        "Mandelbot": [findings.hits(top).percent for top in tops],
        "BM25 text search": [findings.bm25_hits(top).percent for top in tops],
    }
    title = "Tickets with a fixed file among the first N suspects"
    return charts.lines([*map(str, tops)], series, title=title, percent=True)


def _label_chart(findings: Findings, project: ProjectConfig) -> Markup:
    mix = findings.label_mix
    names = [project.labels.name_of(label) if label else "unsure" for label in mix]
    return charts.bars(names, {"Tickets": [*mix.values()]}, title="Tickets by their deepest label")


def _posting_chart(findings: Findings) -> Markup:
    shares = {"Fixed in the code": findings.posted, "No code change": findings.posted_needlessly}
    known = {name: share.percent for name, share in shares.items() if share.whole}
    title = "Tickets that would have got a list of files"
    return charts.bars([*known], {"Files posted": [*known.values()]}, title=title, percent=True)
