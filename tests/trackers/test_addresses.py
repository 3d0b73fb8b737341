import pytest
from pydantic import ValidationError

from bot.config.trackers import ServerConfig
from bot.errors import InputError
from bot.trackers import ticket_id_in


@pytest.mark.parametrize(
    ("given", "ticket_id"),
    [
        (" #123 ", "123"),
        ("https://bugs.example/show_bug.cgi?id=123#c4", "123"),
        ("https://bugs.example/123", "123"),
        ("https://jira.example/browse/WEB-7/?focusedId=1", "WEB-7"),
        ("https://jira.example/jira/software/projects/WEB/boards/1?selectedIssue=WEB-7", "WEB-7"),
    ],
)
def test_the_id_is_taken_from_what_people_paste(given, ticket_id):
    assert ticket_id_in(given) == ticket_id


def test_a_page_without_a_ticket_is_refused():
    with pytest.raises(InputError, match="one ticket"):
        ticket_id_in("https://bugs.example/buglist.cgi?product=Web")


@pytest.mark.parametrize("ending", ["", "/", "/rest/", "/rest/api/2", "/index.cgi"])
def test_the_trackers_url_may_end_in_its_api_or_a_page(ending):
    server = ServerConfig(url=f"https://example.com/bugs{ending}", secret={"env": "KEY"})
    assert server.url == "https://example.com/bugs"


@pytest.mark.parametrize(
    "url", ["example.com", "https://a:hunter2@example.com", "https://example.com:x"]
)
def test_a_url_that_cannot_be_used_is_refused_unquoted(url):
    with pytest.raises(ValidationError) as raised:
        ServerConfig(url=url, secret={"env": "KEY"})
    assert "hunter2" not in str(raised.value)
