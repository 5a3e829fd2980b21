"""configure names the package of each library that it lacks, and the scripts install them."""

import os
import re
import subprocess

import pytest

from testkit import ROOT
from testkit.processes import output_of

pytestmark = pytest.mark.plain_only

PACKAGES = {
    "libdw": "libdw-dev",
    "libelf": "libelf-dev",
    "libunwind-ptrace": "libunwind-dev",
    "readline": "libreadline-dev",
    "zlib": "zlib1g-dev",
    "libdeflate": "libdeflate-dev",
    "liblzma": "liblzma-dev",
    "libzstd": "libzstd-dev",
    "liblz4": "liblz4-dev",
    "libiberty": "libiberty-dev",
}


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def configure_errors(folder, *arguments):
    result = subprocess.run([ROOT / "configure", *arguments], cwd=folder, capture_output=True,
                            text=True)
    assert result.returncode == 1
    return result.stderr


def named_packages(errors):
    return dict(re.findall(r"^  (\S+): install (\S+) \(Debian", errors, re.MULTILINE))


def test_all_missing_packages_are_named_at_once(tmp_path):
    errors = configure_errors(tmp_path, f"PKG_CONFIG_LIBDIR={tmp_path}", "PKG_CONFIG_PATH=",
                              "ac_cv_lib_iberty_cplus_demangle=no")
    assert named_packages(errors) == PACKAGES


def test_only_the_missing_package_is_named(tmp_path):
    hiding = script(tmp_path / "hiding", 'case "$*" in *readline*) exit 1;; esac; pkg-config "$@"')
    errors = configure_errors(tmp_path, f"PKG_CONFIG={hiding}", "--with-linking=shared")
    assert named_packages(errors) == {"readline": "libreadline-dev"}


def shell(commands, **options):
    prelude = f'set -euo pipefail; source "{ROOT}/scripts/common.sh"'
    return output_of("/bin/bash", "-c", f"{prelude}; {commands}", **options)


def test_the_scripts_install_all_that_configure_needs():
    assert set(PACKAGES.values()) <= set(shell('echo "${BUILD_PACKAGES[@]}"').split())


@pytest.fixture
def machine(tmp_path):
    """Stand-ins for the package tools, on which only "present" is installed."""
    log = tmp_path / "log"
    log.touch()
    script(tmp_path / "dpkg-query", 'case "$*" in *present) echo installed;; *) exit 1;; esac')
    script(tmp_path / "apt-get", f'echo "apt-get $*" >> "{log}"')
    script(tmp_path / "sudo", f'printf "sudo " >> "{log}"; exec "$@"')

    def install(uid, packages):
        script(tmp_path / "id", f"echo {uid}")
        said = shell(f"install_packages {packages} 2>&1",
                     env={"PATH": f"{tmp_path}:{os.environ['PATH']}", "HOME": str(tmp_path)})
        return said, log.read_text().splitlines()

    return install


@pytest.mark.parametrize("uid, sudo", [(0, ""), (1000, "sudo ")])
def test_missing_packages_are_named_and_installed(machine, uid, sudo):
    said, (update, install) = machine(uid, "present absent")
    assert said.endswith(": absent\n")
    assert update.startswith(f"{sudo}apt-get update")
    assert install.startswith(f"{sudo}apt-get install") and install.endswith(" absent")
    assert "present" not in install


def test_nothing_is_run_when_nothing_is_missing(machine):
    assert machine(1000, "present") == ("", [])
