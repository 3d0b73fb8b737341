"""Why a file is a suspect. Reasons are posted in public, so they repeat nothing of the report."""

from itertools import islice

from bot.locate.learned.evidence import Evidence

_MOST_REASONS = 3
_CLEARLY_NAMED = 0.4


def explain(evidence: Evidence, candidate: int, named_function: str | None) -> tuple[str, ...]:
    """`named_function` is spelled as in the code."""
    signals = evidence.tables["signals"]

    def has(name: str, least: float) -> bool:
        return bool(signals[name][candidate] >= least)

    def leads(name: str, share: float) -> bool:
        return bool(signals[name][candidate] > share * signals[name].max())

    def is_named(kind: str) -> bool:
        matches = evidence.tables["name_matches"][kind][:, candidate]
        return bool((matches * evidence.names.stress >= _CLEARLY_NAMED).any())

    file_is_named = has("file_name", 0.5) or has("path_in_prose", 0.5) or is_named("file")
    facts = {
        "in the stack trace": has("in_trace", 0.3),
        "its name is in the report": file_is_named,
        "defines a type that the report names": is_named("type") and not file_is_named,
        f"defines {named_function}, which the report names": named_function is not None,
        "holds a message that the report quotes": has("literal", 1.5),
        "holds code that the report quotes": has("quote_in_code", 2) or has("quote_in_logs", 2),
        "changed by a commit that the report cites": has("cited_commit", 0.2),
        "changed by commits on the same subject": has("best_commit", 0.1) and leads("commits", 0.5),
        "shares many words with the report": leads("text", 0.75),
        "its tests match the report": has("tested_by_best", 0.4),
        "changed often lately": has("changes_quarter", 2),
        "often changed with another suspect": has("changed_with_best", 0.2),
        "used by another suspect": has("used_by_best", 0.7),
    }
    reasons = tuple(islice((reason for reason, holds in facts.items() if holds), _MOST_REASONS))
    return reasons or (("shares words with the report",) if leads("text", 0) else ())
