"""How `jpns sample --push` treats its secrets, and a server that fails."""

import base64
import os
import re
import signal
import socket
import ssl
from pathlib import Path

import pytest

from support.needs import need_tool
from support.pyroscope import HANG, HANG_UP, LOOPBACK_ONLY, Server, pushing
from testkit import jpns, scenarios
from testkit.processes import output_of

ONCE = ("--loop", "10m", "-d", 0.05, "--debuginfo", "none")
USER, PASSWORD, TOKEN, TENANT = (f"PYROSCOPE_{name}" for name in (
    "BASIC_AUTH_USER", "BASIC_AUTH_PASSWORD", "AUTH_TOKEN", "TENANT_ID"))


def push(url, jvm, env=None, **options):
    return jpns.run("sample", "--push", url, *ONCE, jvm, env={**LOOPBACK_ONLY, **(env or {})},
                    **options).stderr


def looping(folder, url, jvm, period="100ms", env=None):
    return pushing(folder, "sample", "--push", url, "--loop", period, "--debuginfo", "none", jvm,
                   env=env)


def basic(pair):
    return "Basic " + base64.b64encode(pair.encode()).decode()


def echo(request):
    return 401, {}, f"no {request.headers['Authorization']} {request.headers['X-Scope-OrgID']}\n"


@pytest.mark.parametrize("given, path", [
    ("/", "/ingest"), ("/ingest", "/ingest"), ("/behind/proxy/", "/behind/proxy/ingest"),
    ("/ingest/?key=hush#part", "/ingest")])
def test_the_url_is_the_servers_or_that_of_its_ingest_api(resting, given, path):
    with Server() as server:
        said = push(server.url + given, resting)
    assert server.accepted[0].path == path and "hush" not in said
    assert server.accepted[0].query.get("key") == ("hush" if "?" in given else None)


@pytest.mark.parametrize("user, env, header", [
    ("", {USER: "hush1", PASSWORD: "hush 2:é"}, basic("hush1:hush 2:é")),
    ("hush1:hush%2F@2@", {}, basic("hush1:hush/@2")),
    ("hush1@", {PASSWORD: "hush22"}, basic("hush1:hush22")),
    ("", {TOKEN: "hush=="}, "Bearer hush=="),
])
def test_secrets_are_sent_and_never_printed(resting, user, env, header):
    with Server(echo) as server:
        said = push(f"http://{user}{server.address}", resting, {**env, TENANT: "hush3"}, status=1)
    [request] = server.requests
    assert (request.headers["Authorization"], request.headers["X-Scope-OrgID"]) == (header, "hush3")
    assert f"{server.url}/ingest answered 401: no {header.split()[0]} *** *** (look at" in said
    assert "hush" not in said


def test_secrets_come_from_files_as_editors_save_them(resting, tmp_path):
    contents = {USER: "\ufeffme\r\n", PASSWORD: "two words\n\n", TENANT: "team"}
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
    with Server() as server:
        push(server.url, resting, {f"{name}_FILE": str(tmp_path / name) for name in contents})
    headers = server.accepted[0].headers
    assert (headers["Authorization"], headers["X-Scope-OrgID"]) == (basic("me:two words"), "team")


def test_a_started_command_sees_no_secret():
    with Server() as server:
        result = jpns.run("sample", "--push", f"http://me:hush@{server.address}?key=hush", "--loop",
                          1, "--", "sh", "-c", "env; cat /proc/$PPID/cmdline",
                          env={TENANT: "hush", "OTHER": "kept"}, status=1)
    assert "OTHER=kept" in result.stdout and server.address in result.stdout
    assert "hush" not in result.stdout + result.stderr


@pytest.mark.parametrize("url, env, status, message", [
    ("me:hush@HOST", {}, 2, "must begin with http"),
    ("ftp://HOST/hush", {}, 2, "must begin with http"),
    ("http://HOST/hush@HOST", {}, 2, "percent-encode"),
    ("http://HOST:hush", {}, 2, "needs a host"),
    ("http://me:hush@", {}, 2, "needs a host"),
    ("http://HOST00000", {}, 2, "needs a host"),
    ("http://me:hush @HOST", {}, 2, "has a space"),
    ("http://HOST/ingest?name=hush", {}, 2, "--label service_name"),
    (None, {TENANT: "hush\r\nX-Evil: 1"}, 2, "one line"),
    (None, {TOKEN: "Bearer hush"}, 2, "no space"),
    (None, {PASSWORD: "hush"}, 2, f"no {USER}"),
    (None, {USER: "hush", TOKEN: "hush"}, 2, "only one"),
    (None, {TOKEN: "hush", f"{TOKEN}_FILE": "hush"}, 2, "both"),
    (None, {f"{TOKEN}_FILE": "hush"}, 1, f"{TOKEN}_FILE: No such file"),
    (None, {f"{TOKEN}_FILE": "/dev/null"}, 2, "is empty"),
    (None, {f"{TOKEN}_FILE": "/dev/zero"}, 2, "more than"),
])
def test_a_wrong_url_or_secret_is_refused_unquoted(resting, unused, url, env, status, message):
    said = push((url or unused.url).replace("HOST", unused.address), resting, env, status=status)
    assert message in said and "hush" not in said


@pytest.mark.parametrize("words", [["--psuh=URL"], ["URL"], ["--loop", "URL"]])
def test_a_misplaced_url_is_not_quoted(resting, unused, words):
    words = [word.replace("URL", f"http://me:hush@{unused.address}") for word in words]
    said = jpns.run("sample", resting, *words, status=2).stderr
    assert "http://...'" in said and "hush" not in said


def test_a_redirect_is_not_followed(resting):
    with Server() as other, Server(lambda _: (307, {"Location": other.url}, "")) as server:
        said = push(server.url, resting, {TOKEN: "hush"}, status=1)
    assert "follows no redirect" in said and len(server.requests) == 1 and not other.requests


@pytest.mark.plain_only
def test_tls_is_verified(resting, tmp_path):
    def serve(address):
        key, certificate = tmp_path / "key", tmp_path / address
        output_of(need_tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                  "ec_paramgen_curve:P-256", "-nodes", "-keyout", key, "-out", certificate,
                  "-subj", "/CN=test", "-addext", f"subjectAltName=IP:{address}")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        return Server(tls=context)

    def trust(address):
        return dict.fromkeys(["SSL_CERT_FILE", "CURL_CA_BUNDLE"], str(tmp_path / address))

    with serve("127.0.0.1") as server, serve("127.0.0.2") as impostor:
        assert "certificate" in push(server.url, resting, status=1)
        assert "certificate" in push(impostor.url, resting, trust("127.0.0.2"), status=1)
        assert not server.requests and not impostor.requests
        push(server.url, resting, trust("127.0.0.1"))
    assert len(server.accepted) == 1


@pytest.mark.parametrize("status", [400, 413, 422])
def test_a_refusal_is_shown_and_not_retried(resting, status):
    with Server(lambda _: (status, {}, "bad \033[31mprofile" + "!" * 100_000)) as server:
        said = push(server.url, resting, status=1)
    assert len(server.requests) == 1
    assert f"answered {status}: bad \\x1b[31mprofile!!" in said and len(said) < 2000
    assert "pushed 0 profiles" in said and "dropped 1: 1 refused" in said


@pytest.mark.plain_only
def test_what_may_pass_is_retried_ever_more_slowly(resting, tmp_path):
    script = [HANG_UP, 408, 500, 200, 503, 200, lambda _: (429, {"Retry-After": 1}, ""), 200]
    with Server(*script) as server, looping(tmp_path, server.url, resting, "500ms") as run:
        run.until(lambda: len(server.accepted) >= 4)
        run.end(signal.SIGTERM)
    requests = server.requests
    for index, least in {0: 0.37, 1: 0.75, 2: 1.5, 4: 0.37, 6: 1}.items():
        assert requests[index + 1].body == requests[index].body
        assert requests[index + 1].arrived - requests[index].arrived >= least
    times = [request.time_ns for request in server.accepted]
    assert times == sorted(set(times))
    assert run.said.count("; retrying") == 5 and run.said.count("takes profiles again") == 3
    assert not re.search("refused|full queue|after retries", run.said)


def test_a_server_that_hangs_holds_up_neither_sampling_nor_ctrl_c(resting, tmp_path):
    """Had either waited, the request's timeout would have been reported."""
    with Server(otherwise=HANG) as server, looping(tmp_path, server.url, resting, "2ms") as run:
        run.until(lambda: server.requests and "from a full queue" in run.said)
        sockets = [fd.name for fd in Path(f"/proc/{run.process.pid}/fd").iterdir()
                   if fd.is_socket()]
        flags = Path(f"/proc/{run.process.pid}/fdinfo/{max(sockets, key=int)}").read_text()
        assert run.end(signal.SIGINT) == 1
    assert int(re.search(r"flags:\s+(\d+)", flags)[1], 8) & os.O_CLOEXEC
    assert len(server.requests) == 1 and "cannot push" not in run.said
    dropped = run.said.count(" samples in ")
    assert run.said.endswith(f"and dropped {dropped}: {dropped - 257} from a full queue, "
                             "257 unsent at the end\n")


@pytest.mark.plain_only
def test_a_libcurl_that_hangs_does_not_hold_up_ctrl_c(resting, unused, tmp_path):
    with looping(tmp_path, unused.url, resting,
                 env={"LD_PRELOAD": str(scenarios.library("stuck_connect"))}) as run:
        run.until(lambda: "stuck in connect" in run.said)
        assert run.end(signal.SIGINT) == 1
    assert f": {run.said.count(' samples in ')} unsent at the end" in run.said


@pytest.mark.plain_only
def test_a_dead_server_is_reported_once(resting, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with looping(tmp_path, f"http://127.0.0.1:{deaf.getsockname()[1]}", resting) as run:
            run.until(lambda: run.said.partition("cannot push")[2].count(" samples in ") >= 8)
            assert run.end(signal.SIGINT) == 1
    assert run.said.count("cannot push") == 1
    assert f"{run.said.count(' samples in ')} unsent at the end" in run.said


@pytest.mark.plain_only
def test_a_missing_libcurl_is_named(resting, unused, tmp_path):
    for name in ("libcurl.so.4", "libcurl-gnutls.so.4"):
        (tmp_path / name).write_text("not a library")
    said = push(unused.url, resting, {"LD_LIBRARY_PATH": str(tmp_path)}, status=1)
    assert "--push needs libcurl.so.4" in said and " samples in " not in said
