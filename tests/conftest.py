"""The fixtures of all tests. docs/building.md describes them and the switches."""

import contextlib
import os
import signal

import pytest

import testkit
from support.needs import skip_or_fail
from testkit import jdks, jpns

MARKERS = (
    "min_jdk(release): the test needs this release or a later one",
    "max_jdk(release): the test needs this release or an earlier one",
    "plain_only: left out when jpns is built with sanitizers, to which the test adds nothing",
)

pytest.register_assert_rewrite("support.cores", "support.dumps", "support.locks", "support.repl")


def found(find, *arguments):
    try:
        return find(*arguments)
    except jdks.MissingJdk as missing:
        skip_or_fail(missing)


def suits(test, jdk):
    return (all(jdk.release >= mark.args[0] for mark in test.iter_markers("min_jdk"))
            and all(jdk.release <= mark.args[0] for mark in test.iter_markers("max_jdk")))


def pytest_configure(config):
    for marker in MARKERS:
        config.addinivalue_line("markers", marker)
    if not jpns.PATH.exists():
        raise pytest.UsageError(f"{jpns.PATH} is missing: run scripts/test, or set JPNS")
    try:
        jdks.selected()
    except jdks.MissingJdk as missing:
        raise pytest.UsageError(str(missing)) from None
    # A shell's background job, or nohup, ignores these, and every program that it starts would too.
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    # No test may ask a server for debug files.
    os.environ.pop("DEBUGINFOD_URLS", None)


def pytest_report_header():
    versions = ", ".join(jdk.version for jdk in jdks.selected()) or "none"
    return [f"jpns: {jpns.PATH}", f"JDKs: {versions}"]


def pytest_generate_tests(metafunc):
    if "jdk" in metafunc.fixturenames:
        metafunc.parametrize("jdk", jdks.selected() or [None], indirect=True, ids=str,
                             scope="module")


def pytest_collection_modifyitems(items):
    """Drops the pairs of a test and a JDK that make no sense, unless no JDK suits the test."""
    def wanted(test):
        if jpns.sanitized() and test.get_closest_marker("plain_only"):
            return False
        jdk = test.callspec.params.get("jdk") if hasattr(test, "callspec") else None
        suitable = [each for each in jdks.selected() if suits(test, each)]
        return jdk is None or jdk in (suitable or jdks.selected()[-1:])

    items[:] = filter(wanted, items)


def pytest_runtest_setup(item):
    for fixture, find in (("jdk", lambda: item.callspec.params["jdk"] or jdks.newest()),
                          ("default_jdk", jdks.default), ("newest_jdk", jdks.newest)):
        if fixture in item.fixturenames and not suits(item, jdk := found(find)):
            reason = f"JDK {jdk.release} does not suit this test"
            (pytest.skip if os.environ.get("JPNS_JDKS") else skip_or_fail)(reason)


@pytest.fixture(scope="module")
def jdk(request):
    """Each selected JDK in turn."""
    return request.param


@pytest.fixture(scope="session")
def default_jdk():
    """JDK 21, or else the newest selected one."""
    return found(jdks.default)


@pytest.fixture(scope="session")
def newest_jdk():
    return found(jdks.newest)


@pytest.fixture(scope="session")
def jdk_of():
    """jdk_of(8) is that release, whatever JPNS_JDKS says."""
    return lambda release: found(jdks.of_release, release)


@pytest.fixture
def launch():
    """testkit.launch for JVMs that end with the test."""
    with contextlib.ExitStack() as stack:
        yield lambda *arguments, **options: stack.enter_context(
            testkit.launch(*arguments, **options))


@pytest.fixture(scope="session", autouse=True)
def sanitizer_logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sanitizers")
    common = f"log_path={folder}/report:exitcode=86"
    os.environ["ASAN_OPTIONS"] = common
    os.environ["UBSAN_OPTIONS"] = f"{common}:halt_on_error=1:print_stacktrace=1"
    return folder


@pytest.fixture(autouse=True)
def no_sanitizer_reports(sanitizer_logs):
    """Fails the test on a report from any jpns, however that was started."""
    yield
    reports = ""
    for log in sanitizer_logs.iterdir():
        reports += log.read_text(errors="replace")
        log.unlink()
    if jpns.SANITIZER_REPORT.search(reports):
        pytest.fail(reports, pytrace=False)
