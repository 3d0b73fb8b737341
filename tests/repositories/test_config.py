import pytest
from pydantic import ValidationError

from tests.repositories.projects import configured

URL = "https://git.example.org/team/core.git"


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({}, "either url"),
        ({"url": URL, "path": "."}, "either url"),
        ({"url": "--upload-pack=touch x"}, "address that git clones"),
        ({"url": "ext::sh -c id"}, "address that git clones"),
        ({"url": "/srv/git/core.git"}, "`path` for a folder"),
        ({"url": "https://bot:hunter2@git.example.org/core"}, "move the password"),
        ({"url": "https://hunter2@git.example.org/core"}, "give the password as secret"),
        ({"url": "git@example.org:core", "proxy": "http://gate"}, "remove proxy"),
        ({"url": URL, "ssh_key": "key"}, "remove ssh_key"),
        ({"url": URL, "branch": "main:other"}, "name that git allows"),
        ({"url": URL, "subfolder": "a/../.."}, "inside the repository"),
        ({"url": URL, "versions": ["v{number}"]}, "{version}"),
        ({"url": URL, "versions": ["v{version.upper}"]}, "{version}"),
        ({"url": URL, "link": "https://example.org/{file}"}, "{path}"),
    ],
)
def test_a_wrong_setting_names_the_fix_and_no_secret(settings, fix):
    with pytest.raises(ValidationError) as error:
        configured(**settings)
    assert fix in str(error.value)
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/team/core",
        "https://github.com/team/core.git/",
        "git@github.com:team/core.git",
        "ssh://git@github.com/team/core.git",
    ],
)
def test_links_to_public_hosts_need_no_setting(url):
    link = configured(url=url).link_to("abc", "pool.py", 7)
    assert link == "https://github.com/team/core/blob/abc/pool.py#L7"


def test_a_link_has_the_subfolder_and_a_quoted_path():
    config = configured(
        url=URL, subfolder="api", link="https://x.example/{revision}/{path}#n{line}"
    )
    assert config.link_to("abc", "a b|[c]#.py", None) == (
        "https://x.example/abc/api/a%20b%7C%5Bc%5D%23.py"
    )
    assert config.link_to(None, "pool.py", 7) is None


def test_an_unknown_host_gets_no_link():
    assert configured(url=URL).link_to("abc", "pool.py", 7) is None
