import io
import logging

import pytest

from bot.redaction import RedactingFormatter, redact, remember


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("GET /rest/bug?Bugzilla_api_key=Zx81kQ&id=3", "Zx81kQ"),
        ('{"password": "correct horse"}', "horse"),
        ("my password is hunter2", "hunter2"),
        ("Authorization: Bearer abcdef0123456789", "abcdef0123456789"),
        ("postgresql://bot:s3cr@t@db/triage", "s3cr"),
        ("redis://:opensesame@cache:6379", "opensesame"),
        ("uses ghp_" + "a" * 30, "a" * 30),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END", "MIIEow"),
    ],
)
def test_secret_shapes_are_blanked(text, secret):
    assert secret not in redact(text)


@pytest.mark.parametrize(
    "text", ["the token: renew it", "Basic authentication fails", "http://host:8080/a@b"]
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


def test_a_remembered_secret_is_blanked_in_a_chained_traceback():
    remember("open sesame/7")
    stream = io.StringIO()
    handler = logging.StreamHandler(stream)
    handler.setFormatter(RedactingFormatter())
    error = RuntimeError("request failed")
    error.__cause__ = OSError("GET /?k=open+sesame%2F7")
    handler.handle(logging.makeLogRecord({"exc_info": (RuntimeError, error, None)}))
    assert "GET /?k=[redacted]" in stream.getvalue()
