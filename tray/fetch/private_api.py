"""All that the fetcher uses of Python's private names, for which there is no public way.

tests/fetch/test_private_api.py fails, and names the cause, if a new version moves one.
"""

import http.client
import ssl

from tray.fetch.exchange import current_exchange


class FinalResponse(http.client.HTTPResponse):
    """A response that reads past interim 1xx responses, and records them in the exchange.

    By itself, http.client skips a 100 without a trace, and takes a 102 or 103 for the answer.
    """

    def _read_status(self) -> tuple[str, int, str]:
        exchange = current_exchange.get()
        while True:
            version, status, reason = super()._read_status()  # type: ignore[misc]
            if status >= 200 or status == 101:  # what follows a 101 is not HTTP
                exchange.interim_status = 0
                return version, status, reason
            exchange.interim_count += 1
            exchange.interim_status = status
            http.client.parse_headers(self.fp)


def unverified_chain(connected: ssl.SSLSocket) -> list[dict[str, object]]:
    """Returns the decoded certificates that the server sent.

    The public `get_unverified_chain` needs Python 3.13, and gives only undecoded bytes.
    """
    chain = connected._sslobj.get_unverified_chain() or []  # type: ignore[attr-defined]
    return [certificate.get_info() for certificate in chain]
