# shellcheck shell=bash disable=SC2034
# What scripts/demo, scripts/test and .ci/run share: the lists of packages, and the build.

BUILD_PACKAGES=(
    autoconf automake gcc libc6-dev make pkg-config
    libbz2-dev libcapstone-dev libdeflate-dev libdw-dev libelf-dev libiberty-dev liblz4-dev
    liblzma-dev libreadline-dev libunwind-dev libzstd-dev zlib1g-dev
)
TEST_PACKAGES=(
    binutils ccache dwz elfutils fish g++ gdb git groff-base jattach libc6-dbg libcmocka-dev
    libcurl4 libdebuginfod1 lz4 openssl procps python3-jsonschema python3-pyte python3-pytest
    python3-pytest-xdist strace systemd time util-linux xz-utils zsh zstd
)
# Ubuntu has Chromium only as a snap, and may lack gVisor.
if grep -qsx ID=debian /etc/os-release; then
    TEST_PACKAGES+=(chromium runsc)
fi
LINT_PACKAGES=(clang-format clang-tidy flake8 mypy shellcheck)
JDK_PACKAGE=default-jdk-headless
JDK_RELEASES=(8 11 17 21 25 26 27)
CONDA_GO=go-nocgo=1.23 # later releases compile pprof on first use
NPM_SPEEDSCOPE=speedscope@1 # for the schema of its format
NPM_LINTERS=(eslint@9 @eslint/js@9 typescript@5)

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

debian_mirror() {
    local mirror=${JPNS_DEBIAN_MIRROR:-}
    if [[ -z $mirror ]]; then
        # shellcheck disable=SC2016 # apt expands it
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sort -u | sed -n 1p)
    fi
    [[ -n $mirror ]] || die "apt knows no Debian mirror: run apt-get update, or set JPNS_DEBIAN_MIRROR"
    printf '%s\n' "$mirror"
}

# private_apt ARCHITECTURE SUITE TOOL ARGUMENT... uses the machine's mirror, but none of its state.
private_apt() {
    local state=$CACHE/apt/$1-$2
    local options=(
        -qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "APT::Sandbox::User=$(id -un)"
        -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state/cache"
        -o "Dir::Etc::sourcelist=$state/sources.list" -o "Dir::Etc::sourceparts=$state/none"
    )
    if [[ -z ${apt_updated[$state]:-} ]]; then
        mkdir -p "$state"/{lists/partial,cache,none}
        : >"$state/status"
        echo "deb $(debian_mirror) $2 main" >"$state/sources.list"
        apt-get "${options[@]}" update >&2
        apt_updated[$state]=yes
    fi
    "$3" "${options[@]}" "${@:4}"
}
declare -A apt_updated

# unpack_debian FOLDER ARCHITECTURE SUITE PACKAGE... does nothing if the folder has them already.
unpack_debian() {
    local folder=$1 package packages=("${@:4}")
    [[ $(cat "$folder/.packages" 2>/dev/null) != "${*:3}" ]] || return 0
    say "Unpacking Debian $3's $2 packages into $folder"
    rm -rf "$folder"
    mkdir -p "$folder"/{.downloads,usr/{bin,lib,sbin}}
    ln -s usr/bin usr/lib usr/sbin "$folder"
    pushd "$folder/.downloads" >/dev/null || exit
    if [[ $4 == linux-image-* ]]; then
        private_apt "$2" "$3" apt-cache depends "$4" >kernel.txt
        packages=("$(grep -om1 'linux-image-[0-9][^ ]*' kernel.txt)")
    fi
    private_apt "$2" "$3" apt-get download "${packages[@]}"
    for package in *.deb; do
        dpkg-deb --fsys-tarfile "$package" |
            tar -x -C "$folder" --keep-directory-symlink --exclude ./usr/share --exclude jmods \
                --exclude drivers/net --exclude drivers/gpu --exclude drivers/media
    done
    popd >/dev/null || exit
    rm -r "$folder/.downloads"
    echo "${*:3}" >"$folder/.packages"
}

# confine_links ROOT FIND_ARGUMENT... Debian links some names by absolute path, which leads out.
confine_links() {
    local target link
    find "${@:2}" -lname '/*' -printf '%l\0%p\0' |
        while IFS= read -rd '' target && IFS= read -rd '' link; do
            ln -sfnr "$1$target" "$link"
        done
}

# install_from_conda FOLDER PACKAGE[=VERSION]
install_from_conda() {
    compgen -G "$CACHE/$1/conda-meta/${2%=*}-*.json" >/dev/null && return
    have micromamba || die "micromamba, which would install $2, is missing"
    say "Installing conda-forge's $2 into $CACHE/$1"
    rm -rf "${CACHE:?}/$1"
    micromamba create --yes --quiet --prefix "$CACHE/$1" --channel conda-forge "$2"
}

# install_from_npm FOLDER PACKAGE@VERSION... does nothing if the folder has them already.
install_from_npm() {
    [[ $(cat "$CACHE/$1/.packages" 2>/dev/null) != "${*:2}" ]] || return 0
    have npm || install_packages npm
    say "Installing npm's ${*:2} into $CACHE/$1"
    npm install --silent --ignore-scripts --no-audit --no-fund --no-package-lock \
        --prefix "$CACHE/$1" "${@:2}" && echo "${*:2}" >"$CACHE/$1/.packages"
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
    # Autotools would take the top folder's objects for this folder's, and so refuses to configure.
    if [[ -f $ROOT/config.status ]]; then
        say "Removing the build in the top folder with make distclean; what was installed stays"
        make --silent -C "$ROOT" distclean >/dev/null
    fi
    mkdir -p "$folder"
    [[ -f $folder/Makefile ]] || (cd "$folder" && ../configure --quiet "${@:3}")
    make --silent -C "$folder" -j "$(nproc)" "${targets[@]}" | sed -E '/^  [A-Z]+ +\S+$/d'
}
