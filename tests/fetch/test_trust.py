import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization

from tests.support.server import Reply
from tray.fetch import FatalError, Session, fetch


@pytest.fixture(scope="module")
def private_ca():
    return trustme.CA()


@pytest.fixture
def private_url(new_server, private_ca):
    return new_server(private_ca.issue_cert("127.0.0.1")).serve(b"private")


@pytest.fixture
def pem(tmp_path, private_ca):
    (tmp_path / "ca.pem").write_bytes(private_ca.cert_pem.bytes())
    return tmp_path / "ca.pem"


def refusal(url, **options):
    with pytest.raises(FatalError) as caught:
        fetch(url, **options)
    return caught.value


def lone_certificate(issuer, *, links_to_issuer):
    issued = issuer.issue_cert("127.0.0.1")
    leaf = x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes())
    builder = x509.CertificateBuilder(
        leaf.issuer,
        leaf.subject,
        leaf.public_key(),
        leaf.serial_number,
        leaf.not_valid_before_utc.replace(tzinfo=None),
        leaf.not_valid_after_utc.replace(tzinfo=None),
        list(leaf.extensions),
    )
    if links_to_issuer:
        link = x509.AccessDescription(
            x509.AuthorityInformationAccessOID.CA_ISSUERS,
            x509.UniformResourceIdentifier("http://127.0.0.1/issuer.der"),
        )
        builder = builder.add_extension(x509.AuthorityInformationAccess([link]), critical=False)
    key = serialization.load_pem_private_key(issuer.private_key_pem.bytes(), None)
    signed = builder.sign(key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    return trustme.LeafCert(issued.private_key_pem.bytes(), signed, [])


def test_ca_file_is_trusted_beside_the_systems_cas(server, private_url, pem):
    url = server.serve(Reply(307, headers={"Location": private_url}))
    assert fetch(url, ca_file=pem).body == b"private"


def test_ca_file_reaches_no_other_fetch_of_the_session(private_url, pem):
    with Session() as session:
        fetch(private_url, ca_file=pem, session=session)
        error = refusal(private_url, session=session)
        assert (error.problem.code, "ca_file" in error.reason) == ("certificate-untrusted", True)
        pem.write_bytes(trustme.CA().cert_pem.bytes())
        assert "not trusted" in refusal(private_url, ca_file=pem, session=session).reason


def test_ca_file_does_not_excuse_another_host(new_server, private_ca, pem):
    url = new_server(private_ca.issue_cert("other.example")).serve(b"x")
    assert refusal(url, ca_file=pem).problem.code == "certificate-wrong-host"


def test_ca_file_needs_no_root(new_server, private_ca, pem):
    issuer = private_ca.create_child_ca()
    issued = issuer.issue_cert("127.0.0.1")
    url = new_server(issued).serve(b"x")
    for trusted in (issuer.cert_pem, issued.cert_chain_pems[0]):
        pem.write_bytes(trusted.bytes())
        assert fetch(url, ca_file=pem).body == b"x"


def test_ca_file_as_an_editor_saves_it(private_url, pem, home):
    text = f"\ufeff{pem.read_text()}\n# Société\n".replace("\n", "\r\n")
    (home / "ca.crt").write_bytes(text.encode())
    assert fetch(private_url, ca_file="~/ca.crt").body == b"private"


@pytest.mark.parametrize("content", [b"", b"hello", b"0\x82\x01\0", b"-----BEGIN CERTIFICATE-----"])
def test_a_ca_file_that_is_not_pem_is_named(server, pem, content):
    pem.write_bytes(content)
    error = refusal(server.serve(b"x"), ca_file=pem)
    assert (error.problem.code, str(pem) in error.reason) == ("ca-file-not-pem", True)
    assert not server.requests


def test_a_missing_ca_file_is_named(server, tmp_path):
    error = refusal(server.serve(b"x"), ca_file=tmp_path / "gone")
    assert error.reason == f"the ca_file {tmp_path}/gone could not be used: no such file"


def test_a_change_to_the_systems_cas_needs_no_restart(private_url, pem, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    fetch(private_url)
    pem.write_bytes(trustme.CA().cert_pem.bytes() * 2)
    assert "not trusted" in refusal(private_url).reason


@pytest.mark.parametrize(
    ("links", "code"), [(True, "certificate-chain-incomplete"), (False, "certificate-untrusted")]
)
def test_a_missing_intermediate_is_said_and_can_be_supplied(
    new_server, authority, pem, links, code
):
    intermediate = authority.create_child_ca()
    url = new_server(lone_certificate(intermediate, links_to_issuer=links)).serve(b"x")
    error = refusal(url)
    assert (error.problem.code, "intermediate" in error.reason) == (code, True)
    pem.write_bytes(intermediate.cert_pem.bytes())
    assert fetch(url, ca_file=pem).body == b"x"


def test_a_chain_up_to_an_unknown_root_is_a_private_ca(new_server, private_ca):
    issued = private_ca.issue_cert("127.0.0.1")
    whole = trustme.LeafCert(
        issued.private_key_pem.bytes(),
        issued.cert_chain_pems[0].bytes(),
        [private_ca.cert_pem.bytes()],
    )
    assert refusal(new_server(whole).serve(b"x")).problem.code == "certificate-self-signed"
