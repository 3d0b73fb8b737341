"""Where to lead someone back to. It is always a page of this site."""

import re
from urllib.parse import urlsplit

from fastapi import Request

_OWN_PATH = re.compile(r"/\w[\w/?=&%+.~*-]*", re.ASCII)


def own_path(path: str, otherwise: str = "/") -> str:
    return path if _OWN_PATH.fullmatch(path) else otherwise


def came_from(request: Request, otherwise: str = "/") -> str:
    """The page that a form was on."""
    try:
        referer = urlsplit(request.headers.get("referer", ""))
    except ValueError:
        return otherwise
    return own_path(f"{referer.path}?{referer.query}".rstrip("?"), otherwise)
