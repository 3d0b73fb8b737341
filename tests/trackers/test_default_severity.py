import pytest

from tests.standins import start


@pytest.mark.parametrize(
    ("default", "expected"), [("enhancement", None), ("normal", "enhancement")]
)
def test_bugzillas_default_severity_is_not_the_reporters_choice(default, expected, tmp_path):
    with start("bugzilla") as site:
        site.default_severity = default
        ticket = site.file("The parser crashes", type="enhancement")
        assert site.connect(tmp_path).read(ticket).report.reported_type == expected
