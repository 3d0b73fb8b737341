"""Sends a message through Apprise: by e-mail, to Slack or Teams, or to a webhook."""

import logging
import time
from typing import TYPE_CHECKING

from bot.config.notifications import ChannelConfig
from bot.display import one_line
from bot.errors import ConfigError, MandelbotError
from bot.redaction import redact

if TYPE_CHECKING:
    from apprise import Apprise

_LONGEST_QUOTE = 200
# Chat services make mentions, links and markup of these. The wide forms only look like them.
_INERT = str.maketrans({each: chr(ord(each) + 0xFEE0) for each in "@<>[]*`~|&\\{}"})


class UndeliveredError(MandelbotError):
    def __init__(self, message: str, *, may_have_arrived: bool) -> None:
        super().__init__(message)
        self.may_have_arrived = may_have_arrived


def as_text(words: str) -> str:
    """A reporter's words, such that they mention nobody and link nowhere."""
    inert = one_line(redact(words))[:_LONGEST_QUOTE].translate(_INERT)
    return inert.replace("://", "\N{FULLWIDTH COLON}//")


def send(channel: ChannelConfig, title: str, body: str) -> None:
    from apprise import NotifyFormat

    service, began = service_of(channel), time.monotonic()
    if not service.notify(body=body, title=title, body_format=NotifyFormat.TEXT):
        # Apprise does not say why. A quick failure was a refusal; a slow one was a time-out.
        is_slow = time.monotonic() - began >= service[0].socket_read_timeout
        cause = "did not answer in time" if is_slow else "refused it, or could not be reached"
        raise UndeliveredError(f"{service[0].service_name} {cause}", may_have_arrived=is_slow)


def service_of(channel: ChannelConfig) -> "Apprise":
    from apprise import Apprise, AppriseAsset

    logging.getLogger("apprise").disabled = True  # Its lines can hold parts of the URL.
    # Without the masks, each message would make its reader fetch a logo from Apprise's site.
    asset = AppriseAsset(app_id="Mandelbot", app_desc="Mandelbot", app_url="", image_url_mask="")
    asset.image_url_logo = ""
    service = Apprise(asset=asset)
    if not service.add(channel.url.reveal()) or len(service) != 1:
        raise ConfigError("its `url` is not one Apprise URL, such as mailtos://… or slack://…")
    return service
