"""A time limit on a whole reply. A socket's own timeout starts again with every byte."""

import io
import time
from functools import cache
from http.client import HTTPResponse
from socket import socket
from typing import Any


@cache
def with_deadline(connection: type) -> type:
    """This kind of connection, with its read timeout spanning the headers and the body."""
    if getattr(connection, "response_class", None) is _Response:
        return connection
    return type(connection.__name__, (connection,), {"response_class": _Response})


class _Response(HTTPResponse):
    def __init__(self, sock: socket, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        if seconds := sock.gettimeout():
            self.fp = io.BufferedReader(_Reader(sock, self.fp.detach(), seconds))


class _Reader(io.RawIOBase):
    def __init__(self, sock: socket, stream: io.RawIOBase, seconds: float) -> None:
        self._socket, self._stream = sock, stream
        self._deadline = time.monotonic() + seconds

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        self._socket.settimeout(left)
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()
