# shellcheck shell=bash disable=SC2034
# What scripts/demo, scripts/test and .ci/run share: the lists of packages, and the build.

BUILD_PACKAGES=(
    autoconf automake gcc libc6-dev make pkg-config
    libbz2-dev libcapstone-dev libdeflate-dev libdw-dev libelf-dev libiberty-dev liblz4-dev
    liblzma-dev libreadline-dev libunwind-dev libzstd-dev zlib1g-dev
)
TEST_PACKAGES=(
    binutils ccache dwz elfutils fish g++ gdb git groff-base jattach libc6-dbg libcmocka-dev
    libdebuginfod1 lz4 procps python3-jsonschema python3-pyte python3-pytest python3-pytest-xdist
    strace time util-linux xz-utils zsh zstd
)
# Ubuntu has Chromium only as a snap.
if grep -qsx ID=debian /etc/os-release; then
    TEST_PACKAGES+=(chromium)
fi
LINT_PACKAGES=(clang-format clang-tidy flake8 mypy shellcheck)
JDK_PACKAGE=default-jdk-headless
JDK_RELEASES=(8 11 17 21 25)
CONDA_GO=go-nocgo=1.23 # later releases compile pprof on first use
NPM_SPEEDSCOPE=speedscope@1 # for the schema of its format

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/jpns

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

install_packages() {
    if ! have apt-get; then
        say "This is not Debian or Ubuntu, so nothing is installed. Their names for what is needed: $*"
        return
    fi
    local package missing=() as_root=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if [[ $(id -u) != 0 ]]; then
        have sudo || die "packages are missing, and so is sudo. As root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing${as_root:+ through sudo}: ${missing[*]}"
    # One unreachable source fails the update, though the others may have all that is needed.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y \
        --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" >/dev/null
}

# Prints the home of some JDK, or fails.
find_jdk() {
    local javac
    for javac in "${JAVA_HOME:+$JAVA_HOME/bin/javac}" "$(command -v javac)" \
        /usr/lib/jvm/*/bin/javac "$CACHE"/jdks/*/bin/javac; do
        if [[ -x $javac ]]; then
            dirname "$(dirname "$(realpath "$javac")")"
            return
        fi
    done
    return 1
}

# build FOLDER TARGETS [CONFIGURE_ARGUMENT...]. A folder is configured only once.
build() {
    local folder=$ROOT/$1 targets
    read -ra targets <<<"$2"
    say "Building in $1/"
    [[ -f $ROOT/configure ]] || (cd "$ROOT" && autoreconf --install 2>&1 | sed '/: installing /d')
    mkdir -p "$folder"
    [[ -f $folder/Makefile ]] || (cd "$folder" && ../configure --quiet "${@:3}")
    make --silent -C "$folder" -j "$(nproc)" "${targets[@]}" | sed -E '/^  [A-Z]+ +\S+$/d'
}
