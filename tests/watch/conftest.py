import contextlib

import pytest

from testkit.watching import watching


@pytest.fixture
def watch(tmp_path):
    """Starts watches that end with the test. The first one's folder is tmp_path/incidents."""
    with contextlib.ExitStack() as stack:
        def start(*arguments, folder=tmp_path / "incidents", **options):
            return stack.enter_context(watching(folder, "--debuginfo", "none", *arguments,
                                                **options))

        yield start
