from bot.posting.proposal import propose
from bot.verdict import Classification, Verdict
from tests.factories import make_config, make_ticket, make_verdict


def planned(ticket=None, verdict=None, **project):
    config = make_config(**project)
    return propose(ticket or make_ticket(), verdict or make_verdict(), config.projects[0], config)


def said(ticket=None, verdict=None, **project):
    """The comment's lines, without the one that signs it."""
    comment = planned(ticket, verdict, **project).comment
    return comment.text.splitlines()[:-1] if comment else []


def nonbug(kind):
    return Verdict(Classification("nonbug", {}, nonbug_kind=kind))
