"""Names the cause when a new Python moves what `tray/fetch/private_api.py` relies on."""

import _ssl
import http.client
import inspect

from urllib3.connection import HTTPSConnection

MOVED = "this version has moved {}; see tray/fetch/private_api.py"


def test_http_client_still_reads_each_status_line_through_the_method_that_we_override():
    begin = inspect.getsource(http.client.HTTPResponse.begin)
    assert "self._read_status()" in begin, MOVED.format("HTTPResponse._read_status")


def test_urllib3_still_makes_its_responses_with_http_client():
    assert HTTPSConnection.response_class is http.client.HTTPResponse, MOVED.format(
        "response_class"
    )


def test_ssl_still_gives_the_chain_of_a_failed_handshake():
    assert hasattr(_ssl._SSLSocket, "get_unverified_chain"), MOVED.format("get_unverified_chain")
    assert hasattr(_ssl.Certificate, "get_info"), MOVED.format("Certificate.get_info")
