# shellcheck shell=bash
# Builds the last release from git's history. Source it after common.sh.

release=d66765c5c9d00dfd6b76332bce948a74693cd111
# This never changes. A checkout that has it has history, so a mistyped release is not skipped.
first_release=0944118

release_directory=${root:?}/build-compatibility/$release

skip() {
    say "nothing was checked: $*"
    exit 77
}

in_history() {
    git -C "$root" cat-file -e "$1^{commit}" 2>/dev/null
}

need_history() {
    [[ -e $root/.git ]] || skip "this is not a git checkout, so it lacks the release to build"
    need_packages git
    git -C "$root" rev-parse --git-dir >/dev/null || die "git cannot read this checkout"
    in_history $release && return
    in_history $first_release && die "the history has no commit $release"
    skip "this checkout lacks commit $release; in a shallow clone, run git fetch --unshallow"
}

unpack_release() {
    [[ ! -d $release_directory/source ]] || return 0
    rm -rf "$release_directory"
    mkdir -p "$release_directory/partial"
    git -C "$root" archive $release | tar -x -C "$release_directory/partial"
    mv "$release_directory/partial" "$release_directory/source"
}

build_release() {
    cmake -S "$release_directory/source" -B "$release_directory/build" -G Ninja \
        -DCMAKE_BUILD_TYPE=Release -DRINGFEED_TESTS=OFF -DCMAKE_INSTALL_LIBDIR=lib \
        -DCMAKE_INSTALL_PREFIX="$release_directory/prefix" &&
        cmake --build "$release_directory/build" --target install
}

# Installs the release in $release_directory/prefix. Without history, says so and exits 77.
need_release() {
    need_history
    need_packages "${build_packages[@]:?}"
    say "building the release in $release_directory"
    unpack_release
    quietly build_release || die "the release does not build"
}
