"""Stand-in Bugzilla and Jira servers, which the real client libraries talk to over HTTP."""

from tests.standins.bugzilla import Bmo, Bugzilla
from tests.standins.jira import JiraCloud, JiraDataCenter, JiraServiceDesk

_SITES = {
    "bugzilla": Bugzilla,
    "bmo": Bmo,
    "jira-cloud": JiraCloud,
    "jira-dc": JiraDataCenter,
    "jira-service": JiraServiceDesk,
}
KINDS = tuple(_SITES)


def start(kind, tls=None):
    """A running site, to use in a `with` block. `tls` is a server-side SSLContext."""
    return _SITES[kind](tls)
