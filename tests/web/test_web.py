import datetime
import ipaddress
import socket
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from fraudhouse.cli import main
from fraudhouse.errors import FraudhouseError
from fraudhouse.init.scaffold import write_project
from fraudhouse.web.app import MAX_BODY_BYTES
from fraudhouse.web.listening import MAX_HEADER_BYTES, Listening
from fraudhouse.web.tokens import Tokens
from tests.servers import Server
from tests.web import echo

CARD = "4111 1111 1111 1111"


@pytest.fixture
def project(tmp_path):
    write_project(tmp_path, {})
    return tmp_path


def token(project, *arguments):
    return CliRunner().invoke(main, ["token", *arguments, "--project-dir", str(project)])


def test_a_token_is_printed_once_stored_as_a_hash_and_ends_at_once(project):
    running = Tokens(project)
    made = token(project, "shop", "--role", "checkout").stdout.removesuffix("\n")
    other = token(project, "Zoë O'Neil", "--role", "analyst").stdout.strip()
    holder = running.holder_of(made)
    assert (holder.name, holder.role) == ("shop", "checkout")
    assert running.holder_of(made[:-1]) is running.holder_of(holder.digest) is None
    assert not any(made.encode() in p.read_bytes() for p in project.glob("warehouse/*"))
    assert "already" in token(project, "shop", "--role", "checkout").stderr

    assert token(project, "shop", "--revoke").exit_code == 0
    assert running.holder_of(made) is running.with_digest(holder.digest) is None
    assert running.holder_of(other).name == "Zoë O'Neil"
    assert "Zoë O'Neil" in token(project, "shop", "--revoke").stderr


def test_tokens_made_at_the_same_time_are_all_kept(project):
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda n: Tokens(project).create(f"n{n}", "analyst"), range(16)))
    assert all(map(Tokens(project).holder_of, made))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["shop"], "--role"), (["a\nb", "--role", "analyst"], "name"), (["x", "--revoke"], "none")],
)
def test_a_bad_token_command_says_why(project, arguments, message):
    result = token(project, *arguments)
    assert result.exit_code and message in result.stderr and not result.stdout


def test_a_damaged_file_of_tokens_is_not_overwritten(project):
    (project / "warehouse/tokens.json").write_text('{"shop": ')
    assert "damaged" in token(project, "new", "--role", "analyst").stderr
    assert (project / "warehouse/tokens.json").read_text() == '{"shop": '


def test_an_address_beyond_loopback_needs_tls(tmp_path):
    with pytest.raises(FraudhouseError, match="--behind-tls-proxy"):
        Listening("0.0.0.0", 0).check()
    Listening("0.0.0.0", 0, behind_tls_proxy=True).check()
    Listening("localhost", 0).check()
    (tmp_path / "cert").write_text("no certificate")
    with pytest.raises(FraudhouseError, match="PEM"):
        Listening("0.0.0.0", 0, tls_cert=tmp_path / "cert").check()


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(FraudhouseError, match=f"port {port}.*--port"):
            Listening("127.0.0.1", port).run(None)


def test_a_server_limits_bodies_logs_no_secret_and_finishes_its_requests(project):
    secret = Tokens(project).create("shop", "checkout")
    with Server(echo.run, project) as server, ThreadPoolExecutor(1) as pool:
        client = server.client()
        assert client.get("/healthz").status_code == 200
        (project / "closed").touch()
        assert client.get("/healthz").status_code == 503

        assert client.post("/length", content=b"x" * MAX_BODY_BYTES).json() == MAX_BODY_BYTES
        assert client.post("/length", content=b"x" * (MAX_BODY_BYTES + 1)).status_code == 413
        assert client.post("/length", content=iter([b"x" * MAX_BODY_BYTES] * 2)).status_code == 413

        with socket.create_connection(("127.0.0.1", client.base_url.port), 30) as endless:
            endless.sendall(b"GET /healthz HTTP/1.1\r\ncookie: " + b"x" * MAX_HEADER_BYTES)
            assert endless.recv(100).startswith(b"HTTP/1.1 400")

        refused = client.post("/length", params={"wait": CARD})
        assert refused.json()["field"] == "wait" and CARD not in refused.text
        assert client.post("/fail", content=f"{CARD} {secret} cvv 737x").status_code == 500

        begun = server.log.count("Begun.")
        slow = pool.submit(server.client().post, "/length?wait=0.5", content=b"abc")
        while server.log.count("Begun.") == begun:
            time.sleep(0.01)
        server.process.terminate()
        assert slow.result().json() == 3
        assert server.stop() == 0
    assert "ValueError" in server.log and "Stopped." in server.log
    assert not any(each in server.log for each in ("4111 ", "4111+", secret, "737x"))


def test_a_server_speaks_tls(project):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    certificate = draft.add_extension(loopback, False).sign(key, hashes.SHA256())
    (project / "cert").write_bytes(certificate.public_bytes(pem))
    (project / "key").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    trust = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    trust.load_verify_locations(project / "cert")
    options = ["--tls-cert", str(project / "cert"), "--tls-key", str(project / "key")]
    with Server(echo.run, project, *options, verify=trust) as server:
        assert server.url.startswith("https://")
        assert server.client().get("/healthz").json() == {"status": "ok"}
