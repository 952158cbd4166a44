# shellcheck shell=bash disable=SC2034
# What the project's scripts share: installing what is missing, and building. Source it.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# Tools that apt does not have are installed here.
tools=${RINGFEED_TOOLS:-$root/build-tools}
# The official scanner is $oracle/dart-scan, and the SDK's own sources are $oracle/sdk/lib.
oracle=${RINGFEED_ORACLE:-$tools/oracle}
# The other languages' official lexers are $references/scan-LANGUAGE.
references=$tools/references

library_packages=(liburing-dev libzstd-dev libarchive-dev libisal-dev libsqlite3-dev libxxhash-dev
    zlib1g-dev liblz4-dev liblzma-dev libbz2-dev nettle-dev)
build_packages=(gcc libc6-dev cmake ninja-build pkg-config "${library_packages[@]}")
test_packages=(libcmocka-dev python3 python3-pytest git strace zstd lz4 xz-utils bzip2 zip
    libarchive-tools sqlite3 e2fsprogs libfuse3-dev)
bench_packages=(g++ libbenchmark-dev re2c python3)
clang_lexer_packages=(g++ libclang-19-dev libclang-cpp19 llvm-19-dev)

say() {
    echo "${0##*/}: $*" >&2
}

die() {
    say "$@"
    exit 2
}

# Prints the comment that opens the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo here; run this as root, then try again: $*"
    fi
}

# need_packages NAME...: installs those of these Debian packages that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu; going on as if it had the like of: $*"
        return
    fi
    local name installed missing=()
    installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null) ||
        true
    for name in "$@"; do
        [[ $'\n'$installed$'\n' == *$'\n'"installed $name"$'\n'* ]] || missing+=("$name")
    done
    ((${#missing[@]})) || return 0

    say "installing with apt-get: ${missing[*]}"
    # apt waits for dpkg's lock, but gives up at its others: our scripts take turns by this one.
    local apt=(flock /var/lib/apt env DEBIAN_FRONTEND=noninteractive
        apt-get -qq -o DPkg::Lock::Timeout=300)
    # One unreachable repository fails the update, and seldom matters to the install.
    as_root "${apt[@]}" update </dev/null >&2 || true
    as_root "${apt[@]}" install --no-install-recommends "${missing[@]}" </dev/null >/dev/null
}

# Prints the name of this machine's release, such as "bookworm".
release_codename() {
    # shellcheck source=/dev/null
    (source /etc/os-release && echo "$VERSION_CODENAME")
}

# private_apt STATE ARGUMENT...: apt-get as a machine with nothing installed would run it, on the
# sources in STATE/sources.list. It needs no root, and leaves this machine's packages alone.
private_apt() {
    mkdir -p "$1"/{lists,archives}/partial
    apt-get -qq -o Dir::State="$1" -o Dir::State::status=/dev/null -o Dir::Cache="$1" \
        -o Dir::Etc::SourceParts=/dev/null -o Dir::Etc::SourceList="$1/sources.list" \
        -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# need_venv DIRECTORY PIN...: makes a Python environment with these packages, unless it has them.
need_venv() {
    local venv=$1 pins=("${@:2}")
    [[ $(cat "$venv/pins" 2>/dev/null) != "${pins[*]}" ]] || return 0
    need_packages python3-venv
    say "installing with pip, into $venv: ${pins[*]}"
    /usr/bin/python3 -m venv "$venv" && "$venv/bin/pip" install --quiet "${pins[@]}" >&2 &&
        echo "${pins[*]}" >"$venv/pins"
}

# Puts ruff and mypy on PATH.
need_python_linters() {
    need_venv "$tools/linters" ruff==0.17.8 mypy==2.5.0
    PATH=$tools/linters/bin:$PATH
}

# Installs Debian's Go, unless there is a Go on PATH.
need_go() {
    type go gofmt &>/dev/null || need_packages golang-go
    need_packages gcc libc6-dev pkg-config # For cgo.
}

# Makes $tools/dataset-peers/bin/python, which can run bench/dataset/dataset_job.py.
need_dataset_peers() {
    need_venv "$tools/dataset-peers" numpy==2.4.6 pyarrow==27.0.0 rensa==0.5.0 xxhash==4.1.0
}

# Builds the official scanner from $DART_SDK, or else from conda-forge's SDK. Fails without either.
need_oracle() {
    [[ ! -x $oracle/dart-scan ]] || return 0
    if [[ -z ${DART_SDK:-} ]] && ! command -v micromamba >/dev/null; then
        say "the official scanner needs micromamba, or DART_SDK set to a Dart SDK 3.12.1"
        return 1
    fi
    need_packages python3
    say "building the official Dart scanner in $oracle"
    mkdir -p "$oracle"
    [[ -z ${DART_SDK:-} ]] || ln -sfn "$(realpath "$DART_SDK")" "$oracle/sdk"
    "$root/tests/oracle/build" "$oracle" >&2
}

# Builds the other languages' official lexers, unless they are up to date. Fails without micromamba.
need_references() {
    mkdir -p "$references"
    # Two steps of CI may ask at once.
    flock "$references" "$root/tests/oracle/references/build"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}

# build_directory PRESET
build_directory() {
    if [[ $1 == release ]]; then echo "$root/build"; else echo "$root/build-$1"; fi
}

# configure PRESET [CMAKE_OPTION...]
configure() {
    quietly cmake -S "$root" --preset "$@"
}

# build PRESET [TARGET...]: builds a configured preset, with progress on a terminal.
build() {
    local command=(cmake --build "$(build_directory "$1")" --target "${@:2}")
    (($# > 1)) || command+=(all)
    if [[ -t 2 ]]; then "${command[@]}" >&2; else quietly "${command[@]}"; fi
}

# Builds the command and the lab's programs in build/.
build_lab() {
    local options=(-DRINGFEED_LAB=ON)
    [[ -f $root/build/build.ninja ]] || options+=(-DRINGFEED_TESTS=OFF)
    say "building in $root/build"
    configure release "${options[@]}"
    build release ringfeed_command ringfeed-lab
}

# Puts tokei 14, a peer of the benchmarks, on the PATH. It needs micromamba.
need_tokei() {
    if [[ ! -x $tools/tokei/bin/tokei ]]; then
        say "installing with micromamba, into $tools/tokei: tokei 14"
        quietly micromamba create --yes --prefix "$tools/tokei" --channel conda-forge tokei=14
    fi
    PATH=$tools/tokei/bin:$PATH
}
