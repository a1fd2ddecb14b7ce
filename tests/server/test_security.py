import ssl
import time

import pytest
import trustme

from tests.support import raw
from tests.support.commands import assert_refused, output_of, run
from tests.support.models import put
from tests.support.servers import fetch, speed_up, wait_until
from tictactoe_api.v1 import move_service_pb2 as pb
from tictactoe_client import AuthenticationError, Client, UnavailableError


@pytest.fixture(scope="module")
def pem(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pem")
    for prefix, authority in (("", trustme.CA()), ("foreign-", trustme.CA())):
        authority.cert_pem.write_to_path(folder / f"{prefix}ca")
        for role in ("server", "client"):
            issued = authority.issue_cert("127.0.0.1", "moves.test")
            issued.cert_chain_pems[0].write_to_path(folder / f"{prefix}{role}.crt")
            issued.private_key_pem.write_to_path(folder / f"{prefix}{role}.key")
    (folder / "blank").write_text("\n# no token yet\n")
    return folder


def tls_flags(pem):
    return ["--no-search", "--tls-cert", pem / "server.crt", "--tls-key", pem / "server.key"]


def test_tls_covers_both_ports(launch_server, pem):
    server = launch_server(*tls_flags(pem))
    with Client(server.address, tls_ca=pem / "ca", tls_server_name="moves.test") as client:
        assert client.is_ready()
    with Client(server.address) as client, pytest.raises(UnavailableError, match="TLS"):
        client.is_ready()
    with (
        Client(server.address, tls_ca=pem / "foreign-ca") as client,
        pytest.raises(UnavailableError),
    ):
        client.is_ready()
    context = ssl.create_default_context(cafile=pem / "ca")
    assert fetch(f"https://127.0.0.1:{server.http_port}/readyz", context=context)[0] == 200
    with pytest.raises(ConnectionError):
        fetch(f"{server.url}/readyz")


def test_mutual_tls_admits_only_its_authoritys_clients_and_probes_still_work(launch_server, pem):
    server = launch_server(*tls_flags(pem), "--tls-client-ca", pem / "ca", "--probe-port", 0)

    def is_admitted(identity):
        context = ssl.create_default_context(cafile=pem / "ca")
        flags = ["--address", server.address, "--tls-ca", pem / "ca"]
        if identity:
            cert, key = pem / f"{identity}.crt", pem / f"{identity}.key"
            context.load_cert_chain(cert, key)
            flags += ["--tls-cert", cert, "--tls-key", key]
        try:
            status = fetch(f"https://127.0.0.1:{server.http_port}/readyz", context=context)[0]
        except OSError:
            status = None
        return run("tictactoe", "models", *flags).returncode == 0, status == 200

    assert is_admitted("client") == (True, True)
    assert is_admitted(None) == is_admitted("foreign-client") == (False, False)
    probe = f"http://{server.ready['probe']}"
    assert [fetch(f"{probe}/{path}")[0] for path in ("readyz", "metrics")] == [200, 404]


def test_a_token_guards_every_method_on_both_ports_but_not_health(launch_server, tmp_path):
    tokens = put(tmp_path / "tokens", "\ufeffold-secret\r\n\r\n# next\r\nnew-secret \r\n".encode())
    server = launch_server("--no-search", "--token-file", tokens, "--log-level", "debug")
    for name in raw.UNARY_METHODS:
        error = raw.call(server.address, getattr(pb, f"{name}Request")())
        assert (error.code().name, raw.reason_of(error)) == ("UNAUTHENTICATED", "TOKEN_INVALID")
        assert server.post(name, {}, authorization="Bearer wrong-secret")[0] == 401
    assert server.post("ListModels", {}, authorization="Basic new-secret")[0] == 401
    assert server.post("ListModels", {}, authorization="bearer new-secret")[0] == 200
    assert "3x3-k3" in output_of(
        "tictactoe", "--token-file", tokens, "models", "--address", server.address
    )
    assert output_of("tictactoe", "health", "--address", server.address) == "SERVING\n"
    assert "secret" not in server.log


def admitted(server, *tokens):
    statuses = (server.post("ListModels", {}, authorization=f"Bearer {each}")[0] for each in tokens)
    return [token for token, status in zip(tokens, statuses, strict=True) if status == 200]


def test_only_the_tokens_that_are_in_the_file_now_are_valid(start_server, tmp_path):
    tokens = put(tmp_path / "tokens", b"old")
    server = start_server(search=False, token_file=tokens)
    for content, valid in [
        (b"new", ["new"]),
        (b"# revoked", []),
        (b"old\nnew", ["old", "new"]),
        (b"old is revoked\nnew", ["new"]),
        (b"", []),
        (b"old", ["old"]),
        (b"\xff\x00 \x80", []),
    ]:
        put(tokens, content)
        wait_until(lambda valid=valid: admitted(server, "old", "new", "", "#") == valid)
    with Client(server.address, token="old") as client, pytest.raises(AuthenticationError):
        client.list_models()
    wait_until(lambda: len(server.events("token file refused")) == 4)
    assert [event["count"] for event in server.events("token file refused")] == [0, 1, 0, 0]


def test_a_deleted_token_file_lets_nobody_in_until_it_is_back(start_server, tmp_path, monkeypatch):
    speed_up(monkeypatch, "_calls.tokens._SWAP_SECONDS")
    tokens = put(tmp_path / "tokens", b"secret")
    server = start_server(search=False, token_file=tokens)
    tokens.unlink()
    wait_until(lambda: not admitted(server, "secret"))
    put(tokens, b"secret")
    wait_until(lambda: admitted(server, "secret"))


def test_an_editors_swap_of_the_token_file_refuses_no_call(start_server, tmp_path):
    tokens = put(tmp_path / "tokens", b"secret")
    server = start_server(search=False, token_file=tokens, poll_seconds=0.01)
    tokens.rename(tmp_path / "tokens~")
    time.sleep(0.1)
    assert admitted(server, "secret")
    put(tokens, b"secret\nanother")
    wait_until(lambda: admitted(server, "another"))
    assert not server.events("token file refused")


@pytest.mark.parametrize(
    ("flags", "variables", "words"),
    [
        ("--tls-cert server.crt", {}, "both"),
        ("--tls-client-ca ca", {}, "both"),
        ("--tls-cert server.crt --tls-key client.key", {}, "its unencrypted key"),
        ("--tls-cert server.crt --tls-key server.key --tls-client-ca blank", {}, "no PEM"),
        ("--token-file blank", {}, "holds no token"),
        ("--token-file missing", {}, "does not exist"),
        ("", {"TICTACTOE_TOKEN_FILE": ""}, "set but empty"),
    ],
)
def test_it_never_falls_back_to_plaintext_or_to_no_token(pem, flags, variables, words):
    command = ["tictactoe-server", "--port=0", "--http-port=0", *flags.split()]
    assert_refused(run(*command, cwd=pem, **variables), words)
