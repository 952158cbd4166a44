# shellcheck shell=bash disable=SC2034
# What the scripts/arm64-* commands share. They make ARM64 programs on any Debian machine and run
# them under QEMU; all that they download stays in one cache directory, outside the checkout.

source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

arm64_cache=${XDG_CACHE_HOME:-$HOME/.cache}/ringfeed/arm64
arm64_sysroot=$arm64_cache/sysroot
arm64_build=$root/build-arm64

# arm64_apt ARGUMENT...: private_apt as an ARM64 machine, with its state in $arm64_apt_state.
arm64_apt() {
    private_apt "$arm64_apt_state" -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o Debug::NoLocking=true -o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false "$@"
}

# arm64_apt_update SUITE: fetches the ARM64 package lists of this machine's distribution, from
# the mirrors that it uses, and of one more suite, such as "backports", unless SUITE is empty.
arm64_apt_update() {
    arm64_apt_state=$arm64_cache/apt${1:+-$1}
    mkdir -p "$arm64_apt_state"
    # shellcheck disable=SC2016 # apt expands these.
    apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE)' |
        awk -v codename="$(release_codename)" -v extra="${1:-}" '
            $2 ~ "^" codename "(-updates|-security)?$" { print "deb", $1, $2, "main" }
            $2 == codename && extra { print "deb", $1, $2 "-" extra, "main" }' |
        sort -u >"$arm64_apt_state/sources.list"
    arm64_apt update || die "the ARM64 test bed needs a mirror with ARM64 packages, as Debian's are"
}

# arm64_unpack DIRECTORY DEB...: unpacks the packages as a tree that works wherever it lies.
arm64_unpack() {
    local directory=$1 deb link
    shift
    for deb; do
        dpkg-deb --extract "$deb" "$directory"
    done
    find "$directory" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
        ln -sfnr "$directory$(readlink "$link")" "$link"
    done
}

# arm64_make TARGET...: builds the `arm64` preset.
arm64_make() {
    "$root/scripts/arm64-sysroot" >/dev/null
    configure arm64 -DRINGFEED_WERROR=ON
    build arm64 "$@"
}

# arm64_run [QEMU_OPTION...] PROGRAM [ARGUMENT...]: runs an ARM64 program under qemu-user.
arm64_run() {
    qemu-aarch64 -L "$arm64_sysroot" "$@"
}
