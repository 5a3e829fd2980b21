"""A stand-in on the loopback for Pyroscope's /ingest, with its default limits.

The rules are those of grafana/pyroscope at 3fe6a457: pkg/ingester/pyroscope/ingest_handler.go,
pkg/og/convert/pprof/profile.go, api/model/labelset, pkg/validation and pkg/distributor.
"""

import contextlib
import functools
import gzip
import http.server
import os
import re
import subprocess
import tempfile
import threading
import time
import urllib.parse
from dataclasses import dataclass

from support.pprof import pprof
from testkit import jpns, spawn, wait_until
from testkit.processes import TIMEOUT

MIB = 1 << 20
SAMPLE_TYPE, SAMPLE, STRING, TIME = 1, 2, 6, 9
DISPLAY_NAMES = {"samples": "cpu", "contentions": "mutex_count", "delay": "mutex_duration"}
METRICS = {"cpu": "process_cpu", "alloc_": "memory", "inuse_": "memory", "mutex_": "mutex"}
HANG, HANG_UP = "hang", "hang up"
LOOPBACK_ONLY = {"no_proxy": "*"}


def fields(message):
    """(number, value) of a protobuf message."""
    at = 0

    def varint():
        nonlocal at
        value = shift = 0
        while True:
            byte, at = message[at], at + 1
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    while at < len(message):
        key, value = varint(), varint()
        if key & 7 == 2:
            value, at = message[at:at + value], at + value
        yield key >> 3, value


def parse_name(name):
    """As the server does, this ends a value at its first comma or brace."""
    service, _, rest = name.partition("{")
    assert re.fullmatch(r"[\w./-]+", service.strip(), re.ASCII), "invalid service name"
    labels = {"service_name": service.strip()}
    while (pair := re.match(r"([^=}]*)=([^,}]*)[,}]", rest)):
        assert re.fullmatch(r"[\w.]+", pair[1].strip(), re.ASCII), "invalid label name"
        labels[pair[1].strip()] = pair[2].strip()
        rest = rest[pair.end():]
    assert not rest, "the server would ignore this, but it is not meant"
    return labels


@dataclass
class Sample:
    values: list
    names: list  # innermost first
    locations: int


class Request:
    def __init__(self, target, headers, body):
        self.path, _, query = target.partition("?")
        self.query = dict(urllib.parse.parse_qsl(query, errors="strict"))
        self.headers, self.body, self.arrived = headers, body, time.monotonic()

    def validate(self):
        assert self.path.endswith("/ingest") and self.query["format"] == "pprof"
        self.labels = parse_name(self.query["name"])
        assert len(self.labels) + 3 <= 30
        assert all(len(value.encode()) <= 2048 for value in self.labels.values())
        plain = gzip.decompress(self.body)
        self.size = len(plain)
        assert self.size <= 2 * MIB, "above the burst size, so it would never be accepted"
        parts = list(fields(plain))
        strings = [value.decode() for number, value in parts if number == STRING]
        assert strings[0] == "" and all(len(each.encode()) <= 65535 for each in strings)
        assert 0 < sum(number == SAMPLE_TYPE for number, _ in parts)
        assert sum(number == SAMPLE for number, _ in parts) <= 16000
        self.time_ns = dict(parts)[TIME]
        assert -3600 < self.time_ns / 1e9 - time.time() < 600
        assert int(self.query["from"]) - 1 <= self.time_ns / 1e9 <= int(self.query["until"])

    @functools.cached_property
    def raw(self):
        """What Go's own reader makes of the body."""
        with tempfile.NamedTemporaryFile() as file:
            file.write(self.body)
            file.flush()
            return pprof("-raw", "-symbolize=none", file.name)

    @property
    def types(self):
        """The ids of profile types that the server would list."""
        columns = re.findall(r"(\w+)/(\w+)", re.search(r"^Samples:\n(.*)", self.raw, re.M)[1])
        period = re.search(r"^PeriodType: (\w+) (\w+)", self.raw, re.M).groups()
        names = [name for name, _ in columns]
        metric = "wall" if "wall" in names else next(
            metric for name in names for part, metric in METRICS.items()
            if part in DISPLAY_NAMES.get(name, name))
        return [":".join([metric, *column, *period]) for column in columns]

    @functools.cached_property
    def samples(self):
        head, _, tail = self.raw.partition("\nLocations\n")
        names = {}
        for number, name in re.findall(r"^ *(?:(\d+): 0x\w+ M=\d+ )?(.*) \S*:\d+(?::\d+)? s=\d+",
                                       tail, re.M):
            frames = names.setdefault(number, []) if number else list(names.values())[-1]
            frames.append(name)
        assert not re.search(r"^ +\w+:\[", head, re.M), "each value of a label becomes a series"
        return [Sample([int(value) for value in values.split()],
                       [name for each in ids.split() for name in names[each]], len(ids.split()))
                for values, ids in re.findall(r"^([ \d]+): ([ \d]*)$", head, re.M)]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        server = self.server
        body = self.rfile.read(size := int(self.headers.get("Content-Length", 0)))
        if len(body) < size:
            return
        server.requests.append(request := Request(self.path, self.headers, body))
        answer = server.script.pop(0) if server.script else server.otherwise
        if answer in (HANG, HANG_UP):
            self.close_connection = answer == HANG_UP or server.closing.wait()
            return
        status, headers, text = answer(request) if callable(answer) else (answer, {}, "")
        if status == 200:
            try:
                request.validate()
                server.accepted.append(request)
            except Exception as fault:
                server.faults.append(fault)
                status = 422
        self.send_response(status)
        for header in {**headers, "Content-Length": len(text.encode())}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Server(http.server.ThreadingHTTPServer):
    """Gives the answers of `script` in turn, and `otherwise` from then on.

    An answer is a status, HANG, HANG_UP, or a function from a request to (status, headers, text).
    """

    def __init__(self, *script, otherwise=200, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.otherwise = list(script), otherwise
        self.requests, self.accepted, self.faults = [], [], []
        self.closing = threading.Event()
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if tls else 'http'}://{self.address}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.closing.set()
        self.shutdown()
        self.server_close()
        if self.faults:
            raise self.faults[0]

    def handle_error(self, request, address):
        """A client may leave at any moment."""


class Pushing:
    """A jpns that runs beside the test, in an empty folder."""

    def __init__(self, process, log):
        self.process, self.log = process, log

    @property
    def said(self):
        return self.log.read_text()

    def until(self, condition):
        wait_until(lambda: condition() or self.process.poll() is not None)
        assert condition(), self.said

    def end(self, number):
        self.process.send_signal(number)
        return self.process.wait(TIMEOUT)


@contextlib.contextmanager
def pushing(folder, *arguments, env=None):
    (folder / "cwd").mkdir(exist_ok=True)
    with open(folder / "log", "wb") as log, spawn(
            [jpns.PATH, *arguments], stdin=subprocess.DEVNULL, stdout=log, stderr=log,
            cwd=folder / "cwd", env={**os.environ, **LOOPBACK_ONLY, **(env or {})}) as process:
        yield Pushing(process, folder / "log")
