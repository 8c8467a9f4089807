# shellcheck shell=bash
# Installs Graft into the scratch folder, and uses it from there.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# `graft` is now the one on PATH; and a build in a test is no part of the one that started the tests.
unset -f graft
unset MAKEFLAGS MAKELEVEL MFLAGS DESTDIR PREFIX

use_prefix() {
    prefix=$1
    PATH=$prefix/bin:$PATH
    expect_equal "$(command -v graft)" "$prefix/bin/graft"
}

install_build() {
    cmake --install "$build" --prefix "$PWD/the prefix" >/dev/null
    use_prefix "$PWD/the prefix"
}

# Leaves the package's path in $package.
install_package() {
    package=$(DPKG_DEB_COMPRESSOR_TYPE=none "$root/scripts/package" "$build" .)
    dpkg-deb --extract "$package" extracted
    use_prefix "$PWD/extracted/usr"
}

is_rewritten() {
    readelf -SW "$1" | grep '\.graft\.text' >/dev/null
}

run_main_job() {
    seq 20000 >numbers
    graft optimize gzip -o faster-gzip --json -- gzip -kf numbers | jq -e '.hot_share_moved > 0.9' >/dev/null
    is_rewritten faster-gzip
    ./faster-gzip -c numbers | cmp - numbers.gz
    graft compare gzip faster-gzip --pairs 2 -- gzip -1c numbers | has '^Same output'
}

commands_in_help() {
    graft --help | sed -n '/^Commands:/,/^$/p' | awk '/^  / { print $1 }'
}

options_in_help() {
    graft "$1" --help | sed -nE 's/^  (-., )?(--[a-z0-9-]+) .*/\2/p'
}
