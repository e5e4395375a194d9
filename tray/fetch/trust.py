"""Which CAs a request trusts, and why a certificate was refused."""

import os
import ssl
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from tray.fetch.body import Body, BodyTooLargeError
from tray.fetch.cancel import BlockingStep
from tray.fetch.errors import FatalError, FetchError
from tray.fetch.local import read_file
from tray.fetch.private_api import unverified_chain
from tray.i18n.problem import Problem

_LARGEST_CA_FILE = 4 * 2**20
_ISSUER_NOT_FOUND = 20
_PROBLEMS = {  # by OpenSSL's X509_V_ERR number
    2: Problem("certificate-untrusted"),
    7: Problem("certificate-untrusted"),
    9: Problem("certificate-not-yet-valid"),
    10: Problem("certificate-expired"),
    18: Problem("certificate-self-signed"),
    19: Problem("certificate-self-signed"),
    _ISSUER_NOT_FOUND: Problem("certificate-untrusted"),
    21: Problem("certificate-untrusted"),
    62: Problem("certificate-wrong-host"),
    64: Problem("certificate-wrong-host"),
}
_loading = threading.Lock()  # fetches that start together wait for one load of the CAs


class _NotPemError(Exception):
    pass


class _IncompleteChainError(ssl.SSLCertVerificationError):
    pass


def tls_context(source: str, ca_file: str | None, step: BlockingStep) -> ssl.SSLContext:
    """Returns a TLS context that trusts the system's CAs and those in `ca_file`.

    Loading is slow, so the context is cached until the CAs change.
    """
    paths = ssl.get_default_verify_paths()
    try:
        extra_cas = None if ca_file is None else _read(source, ca_file, step)
        with _loading:
            return _load(extra_cas, (_stamp(paths.cafile), _stamp(paths.capath)))
    except (_NotPemError, BodyTooLargeError):
        raise FatalError(source, Problem("ca-file-not-pem", path=str(ca_file))) from None


def certificate_problem(error: ssl.SSLCertVerificationError) -> Problem:
    if isinstance(error, _IncompleteChainError):
        return Problem("certificate-chain-incomplete")
    return _PROBLEMS.get(error.verify_code, Problem("certificate-invalid"))


def _read(source: str, ca_file: str, step: BlockingStep) -> bytes:
    content = Body(_LARGEST_CA_FILE)
    try:
        read_file(source, Path(os.path.expanduser(ca_file)), content, step)
    except FetchError as error:
        problem = Problem("ca-file-unreadable", path=ca_file, cause=error.problem)
        raise type(error)(source, problem) from None
    return content.data


def _stamp(path: str | None) -> object:
    with suppress(OSError):
        found = os.stat(path or "")
        return path, found.st_ino, found.st_size, found.st_ctime_ns
    return None


@lru_cache(maxsize=4)
def _load(extra_cas: bytes | None, system_stamp: object) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.sslsocket_class = _ChainReadingSocket
    if extra_cas is not None:
        # The file may hold the issuing CA without its root. From Python 3.13 this is the default.
        context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
        try:
            # PEM is ASCII; a BOM or an accent in a comment is no part of it.
            context.load_verify_locations(cadata=extra_cas.decode("ascii", "ignore"))
        except (ssl.SSLError, ValueError):
            raise _NotPemError from None
    return context


class _ChainReadingSocket(ssl.SSLSocket):
    """A TLS socket that tells a missing intermediate certificate from a private CA.

    OpenSSL gives one error for both, so the socket looks at the chain that the server sent.
    """

    def do_handshake(self, block: bool = False) -> None:
        try:
            super().do_handshake(block)
        except ssl.SSLCertVerificationError as error:
            if error.verify_code == _ISSUER_NOT_FOUND and self._sent_only_a_link_to_its_issuer():
                raise _IncompleteChainError(*error.args) from None
            raise

    def _sent_only_a_link_to_its_issuer(self) -> bool:
        """Returns whether the server sent a single certificate, with a link to its issuer.

        A public CA never signs with its root, and puts in that link for browsers to follow.
        """
        chain = unverified_chain(self)
        return len(chain) == 1 and "caIssuers" in chain[0]
