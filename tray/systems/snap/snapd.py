"""Queries snapd over its socket, for what it knows without contacting the Snap Store."""

import socket
from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool
from urllib3.connection import HTTPConnection

_TIMEOUT = 5


def answers(path: Path, *questions: str) -> list[Any]:
    """Returns the result of each question, which is a path under snapd's /v2/.

    Raises OSError, or LookupError for an answer of another shape.
    """

    class Connection(HTTPConnection):
        def connect(self) -> None:
            self.sock = socket.socket(socket.AF_UNIX)
            self.sock.settimeout(_TIMEOUT)
            self.sock.connect(str(path))

    class Pool(HTTPConnectionPool):
        ConnectionCls = Connection

    class Adapter(HTTPAdapter):
        def get_connection_with_tls_context(self, *_arguments: Any, **_options: Any) -> Pool:
            return pool

    with requests.Session() as session, Pool("localhost") as pool:
        session.trust_env = False
        session.mount("http://", Adapter())
        urls = (f"http://localhost/v2/{question}" for question in questions)
        return [session.get(url, timeout=_TIMEOUT).json()["result"] for url in urls]
