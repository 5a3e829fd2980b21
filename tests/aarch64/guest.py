"""An arm64 machine under qemu. It shares folders with the host, and has no network."""

import contextlib
import json
import shlex
import shutil
import subprocess
from pathlib import Path

from testkit import ROOT, jdks, scenarios, wait_until
from testkit.jvm import SMALL_FOOTPRINT, Jvm
from testkit.paths import CACHE, SCENARIOS
from testkit.processes import output_of, spawn

PACKAGES = CACHE / "aarch64"
MODULES = ("virtio_mmio", "netfs", "fscache", "9pnet", "9pnet_virtio", "9p")
CPUS = {17: "cortex-a72", 25: "max,pauth-impdef=on,sve=off,sme=off"}
PATIENCE = 900


def pack_initramfs(root, folder):
    tree = folder / "initramfs"
    (tree / "modules").mkdir(parents=True)
    (tree / "root").mkdir()
    shutil.copy(root / "bin" / "busybox", tree)
    shutil.copy(Path(__file__).with_name("init"), tree)
    for order, name in enumerate(MODULES):
        shutil.copy(next((PACKAGES / "kernel").rglob(f"{name}.ko")), tree / "modules" / str(order))
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    with open(folder / "initrd", "wb") as archive:
        subprocess.run(["cpio", "--quiet", "-o", "-H", "newc"], input=names.encode(), cwd=tree,
                       stdout=archive, check=True)
    return folder / "initrd"


class Guest:
    def __init__(self, release, console, work):
        self.release = release
        self.root = PACKAGES / f"jdk{release}"
        self.console = console
        self.work = work

    def status(self):
        said = []
        try:
            while not (line := self.console.read_line(PATIENCE).strip()).startswith("@status "):
                said.append(line)
        except EOFError as error:
            raise EOFError("\n".join(["the guest has ended", *said[-30:], str(error)])) from None
        return int(line.split()[1])

    def shell(self, script):
        (self.work / "command").write_text(script)
        self.console.process.stdin.write(b"\n")
        self.console.process.stdin.flush()
        status = self.status()
        assert status == 0, f"{script} gave {status}:\n{(self.work / 'stderr').read_text()}"
        return (self.work / "stdout").read_text()

    def run(self, *words):
        return self.shell(shlex.join(map(str, words)))

    def json(self, *words):
        return json.loads(self.run(*words))

    def dump(self, target, *options):
        return self.json("jpns", "-f", "json", *options, target)

    def dump_when(self, target, condition, *options):
        def attempt():
            dump = self.dump(target, *options)
            with contextlib.suppress(LookupError):
                return condition(dump) and dump

        return wait_until(attempt, "a dump that meets the condition", PATIENCE)

    def install(self, scenario):
        """Copies the scenario's classes, and cross-compiles its libraries."""
        folder = self.work / scenario
        if folder.exists():
            return folder
        shutil.copytree(scenarios.classes(scenario, jdks.installed()[-1]), folder)
        include = jdks.default().home / "include"
        for library in scenarios.libraries(scenario):
            output_of("aarch64-linux-gnu-gcc", "-O2", "-g", "-fomit-frame-pointer", "-shared",
                      "-fPIC", "-mbranch-protection=standard", f"-I{include}", f"-I{include}/linux",
                      "-o", folder / library.name, SCENARIOS / f"{library.stem[3:]}.c")
        return folder

    def java(self, scenario, *arguments, flags=()):
        """The shell command that runs an installed scenario in its folder."""
        words = [f"/usr/lib/jvm/java-{self.release}-openjdk-arm64/bin/java", *SMALL_FOOTPRINT,
                 *([] if any(flag.endswith("GC") for flag in flags) else ["-XX:+UseG1GC"]),
                 *(["-XX:UseBranchProtection=pac-ret", "--enable-native-access=ALL-UNNAMED"]
                   if self.release >= 25 else []),
                 "-Xms8m", "-Djava.library.path=.", *flags, scenario, *map(str, arguments)]
        # A FIFO that is open for writing too never gives the end of input.
        return f"cd /work/{scenario} && MALLOC_ARENA_MAX=2 exec {shlex.join(words)} <>/tmp/stdin"

    @contextlib.contextmanager
    def launch(self, scenario, *arguments, flags=()):
        """Gives the pid, once the scenario is READY."""
        self.install(scenario)
        pid = int(self.shell(f": >/tmp/log; ({self.java(scenario, *arguments, flags=flags)}) "
                             f">>/tmp/log 2>&1 & echo $!"))
        try:
            self.shell(f"until grep -qs READY /tmp/log; do\n"
                       f"    grep -qs '^State:.[RSD]' /proc/{pid}/status || exit 1; sleep 1\ndone")
            yield pid
        finally:
            print(self.shell(f"kill -9 {pid}; cat /tmp/log"))


@contextlib.contextmanager
def boot(release, folder):
    root, work = PACKAGES / f"jdk{release}", folder / "work"
    work.mkdir()
    for mount_point in ("dev", "jpns", "proc", "tmp", "work"):
        (root / mount_point).mkdir(exist_ok=True)
    command = ["qemu-system-aarch64", "-M", "virt", "-cpu", CPUS[release], "-smp", 1, "-m", 2048,
               "-nic", "none", "-display", "none", "-monitor", "none", "-serial", "stdio",
               "-no-reboot", "-kernel", next((PACKAGES / "kernel" / "boot").glob("vmlinuz-*")),
               "-initrd", pack_initramfs(root, folder), "-append", "console=ttyAMA0 quiet panic=-1"]
    for tag, path in (("root", root), ("jpns", ROOT / "build-aarch64"), ("work", work)):
        access = "" if path == work else ",readonly=on"
        command += ["-fsdev", f"local,id={tag},path={path},security_model=none{access}",
                    "-device", f"virtio-9p-device,fsdev={tag},mount_tag={tag}"]
    with open(folder / "stderr", "wb") as stderr, spawn(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr) as qemu:
        guest = Guest(release, Jvm(None, qemu, folder), work)
        guest.status()
        yield guest
