"""The command line and --help, and the manuals and completions that must follow them."""

import os
import re
import subprocess

import pytest

from support.needs import need_tool
from testkit import ROOT, jpns
from testkit.processes import output_of

COMMANDS = re.findall(r"^COMMAND\(\w+, (\w+)",
                      (ROOT / "src/cli/options/command_rows.h").read_text(), re.MULTILINE)
HELP_LINE = re.compile(r"^  (?:(-\w), |    )(--[\w-]+)(?: (\S+))?", re.MULTILINE)


@pytest.fixture(scope="module")
def options():
    """{command: {long name: (short name, value)}}, as --help gives them."""
    return {command: {name: (letter, value) for letter, name, value
                      in HELP_LINE.findall(jpns.run(command, "--help").stdout)}
            for command in COMMANDS}


def choices(options):
    return [(command, name, value.split("|")) for command in COMMANDS
            for name, (_, value) in options[command].items() if "|" in value]


def test_version():
    declared = re.search(r"AC_INIT\(\[jpns\], \[(.*?)\]", (ROOT / "configure.ac").read_text())
    assert jpns.run("--version").stdout == f"jpns {declared[1]}\n"


def test_the_program_help_has_every_command_and_option(options):
    text = jpns.run("--help").stdout
    assert {name for _, name, _ in HELP_LINE.findall(text)} == set().union(*options.values())
    assert re.findall(r"^  jpns \[?(\w+).*  \w", text, re.MULTILINE) == COMMANDS
    assert max(map(len, text.splitlines())) <= 80
    assert jpns.run("help").stdout == text
    assert jpns.run("help", "top").stdout == jpns.run("top", "-h").stdout != text


@pytest.mark.parametrize("line, complaint", [
    ("smaple PID", "did you mean sample?"),
    ("report -o out.jfr in.jfr", "looks like jfr, which `jpns sample` writes"),
    ("sample java -version", "a command to start must follow --"),
    ("--locls PID", "did you mean --locals?"),
    ("dump", "needs a pid or a core file"),
    ("sample java", "put -- before it"),
    ("dump -d 3 PID", "only of why, sample"),
    ("sample -d soon PID", "30s, 500ms"),
    ("-o a.svg PID", "`jpns sample` writes"),
    ("--sysroot / PID", "for a core file"),
    ("--\x1b[2J", r"'--\x1b[2J'"),
])
def test_a_wrong_line_gets_a_cause_and_a_hint(line, complaint):
    # The pid is above any pid_max, so a line that becomes valid still reaches no process.
    result = jpns.run(*line.replace("PID", "4194305").split(), status=2)
    cause, hint = result.stderr.splitlines()
    assert complaint in cause and "--help" in hint
    assert result.stdout == ""


def test_a_closed_or_full_stdout_is_an_error():
    closed = jpns.run("--help", status=1, prefix=["sh", "-c", 'exec "$@" >&-', "sh"])
    assert "stdout: it is closed" in closed.stderr
    with open("/dev/full", "w") as full:
        assert "No space left" in jpns.run("--help", status=1, stdout=full).stderr


def test_a_reader_that_left_is_not_worth_a_message():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert jpns.run("--help", status=1, stdout=pipe).stderr == ""


@pytest.fixture(scope="module")
def man_page(tmp_path_factory):
    program = tmp_path_factory.mktemp("man") / "man-page"
    output_of("cc", f"-I{ROOT}/src", "-o", program, ROOT / "scripts/man_page.c")
    return output_of("sh", "-c", '"$0" <"$1"', program, ROOT / "docs/jpns.1.in")


def man_entries(page, title):
    """The heading, the commands and the text of each entry of a section."""
    section = re.sub(r"\\f[BIR]|\\&?", "", page.split(f".SH {title}")[1].split(".SH")[0])
    return re.findall(r"^\.TP\n(?:\.B )?(.*)\n\((.*)\)\n((?:(?!\.[A-Z]).*\n)*)", section, re.M)


def owners_of(names):
    return COMMANDS if names == "all" else names.split(", ")


def by_command(entries):
    """Turns ("-t, --thread SEL", "dump, top") and the like into the shape of `options`."""
    documented = {command: {} for command in COMMANDS}
    for heading, owners, *_ in entries:
        letter, name, value = re.fullmatch(r"(?:(-\w), )?(--[\w-]+) ?(.*)", heading).groups("")
        for command in owners_of(owners):
            documented[command][name] = (letter, value)
    return documented


def with_placeholder_for_formats(options):
    return {command: {name: ("-f", "FORMAT") if name == "--format" else shape
                      for name, shape in own.items()} for command, own in options.items()}


def test_the_man_page_agrees_with_help(man_page, options):
    assert by_command(man_entries(man_page, "OPTIONS")) == with_placeholder_for_formats(options)
    assert {(command, name) for name, owners, _ in man_entries(man_page, "FORMATS")
            for command in owners_of(owners)} == {
        (command, name) for command, option, names in choices(options) if option == "--format"
        for name in names}


def test_the_man_page_formats_without_warnings(man_page):
    need_tool("groff")
    result = subprocess.run(["groff", "-man", "-Tutf8", "-ww", "-z"], input=man_page,
                            capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert not re.search(r"@\w+@", man_page)


def test_the_manual_agrees_with_help(man_page, options):
    page = (ROOT / "docs/options.md").read_text().replace("\\|", "|")
    rows = re.findall(r"^\| `(-.*?)` \| ([\w, ]+) \|", page, re.MULTILINE)
    assert by_command(rows) == with_placeholder_for_formats(options)
    formats = re.findall(r"^\| `(\w+)` \| ([\w, ]+) \| (\..*?) \|", page, re.MULTILINE)
    assert formats == [(name, owners, ", ".join(suffixes.split()))
                       for name, owners, suffixes in man_entries(man_page, "FORMATS")]


def test_every_option_that_the_docs_show_exists(options):
    known = set().union(*options.values())
    for page in [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")]:
        for line in re.findall(r"(?:^|`|\$ |sudo )jpns ([^`|#\n]*)", page.read_text(), re.M):
            used = set(re.findall(r"(?<!\S)--[a-z][\w-]*", line.split(" -- ")[0]))
            assert used <= known, f"{page.name}: jpns {line}"


BASH = r"""
source "$COMPLETIONS/jpns.bash"
for line; do
    read -ra COMP_WORDS <<< "${line//=/ = }"
    [[ $line != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _jpns
    printf '%s\n' "${COMPREPLY[@]}" END
done
"""

FISH = r"""
source $COMPLETIONS/jpns.fish
for line in $argv
    complete -C $line | string replace -r '^(?:--[\w-]+=)?([^\t]*).*' '$1'
    echo END
end
"""

# zsh completes only in its line editor, so an inner shell runs on a terminal and logs each match.
ZSH = r"""
zmodload zsh/zpty
print -r -- '
    fpath=($COMPLETIONS $fpath); autoload -U compinit; compinit -u -D
    compadd() {
        local -a found
        (( ${@[(I)-[ODA]]} )) || { builtin compadd -O found "$@"; print -rl -- $found >> log }
        builtin compadd "$@"
    }
    probe() { zle complete-word; print END >> log; BUFFER=; print PROBED }
    zle -N probe; bindkey "^T" probe; unsetopt autolist; print PROBED
' > setup
zpty inner zsh -f -i
zpty -w inner 'source ./setup'
zpty -r inner seen '*PROBED*'
for line; do
    zpty -n -w inner $line$'\C-t'
    zpty -r inner seen '*PROBED*'
done
zpty -d inner
cat log
"""

SHELLS = {"bash": ["bash", "--norc", "-c", BASH, "bash"], "zsh": ["zsh", "-f", "-c", ZSH, "zsh"],
          "fish": ["fish", "--no-config", "-c", FISH]}


@pytest.fixture(params=SHELLS)
def complete(request, tmp_path):
    """Gives the candidates that the real shell offers at the end of each line."""
    need_tool(request.param)
    (tmp_path / "core.17").touch()
    environment = {"PATH": f"{jpns.PATH.parent}:{os.environ['PATH']}", "HOME": str(tmp_path),
                   "COMPLETIONS": str(ROOT / "completions"), "TERM": "xterm", "LC_ALL": "C.UTF-8"}

    def candidates(*lines):
        text = subprocess.run([*SHELLS[request.param], *lines], cwd=tmp_path, env=environment,
                              capture_output=True, text=True, timeout=120, check=True).stdout
        answers = [set(answer.split()) for answer in text.split("END\n")[:-1]]
        assert len(answers) == len(lines)
        return answers

    return candidates


def test_completion_agrees_with_help(complete, options):
    expected = {f"jpns {command} --": set(options[command]) for command in COMMANDS}
    expected["jpns --"] = set(options["dump"])
    for command, name, values in choices(options):
        expected[f"jpns {command} {name} "] = set(values)
    expected["jpns sample -m w"] = expected["jpns top --mode=w"] = {"wall"}
    expected["jpns repl cor"] = expected["jpns -o cor"] = {"core.17"}
    assert dict(zip(expected, complete(*expected))) == expected


def test_completion_offers_commands_and_running_jvms(complete, launch, default_jdk):
    pid = str(launch(default_jdk, "Fleet", 1, 1).pid)
    first, top, launched = complete("jpns ", "jpns top -r 9 ", "jpns sample -- unam")
    assert {*COMMANDS, pid} <= first
    assert pid in top and not top & {"core.17", "dump", str(os.getpid())}
    assert "uname" in launched
