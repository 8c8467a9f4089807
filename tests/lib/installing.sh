# shellcheck shell=bash
# Installs Graft into the scratch folder, from the build or from the Debian packages, and uses it from there.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# From here on, `graft` is the one on PATH. A `make` in a test must not inherit from the `make` that started the tests.
unset -f graft
unset MAKEFLAGS MAKELEVEL MFLAGS DESTDIR PREFIX

# use_prefix FOLDER: sets $prefix, and puts the Graft that is installed there on the path.
use_prefix() {
    prefix=$1
    PATH=$prefix/bin:$PATH
    expect_equal "$(command -v graft)" "$prefix/bin/graft"
}

install_build() {
    cmake --install "$build" --prefix "$PWD/the prefix" >/dev/null
    use_prefix "$PWD/the prefix"
}

# Builds the Debian packages into the current folder, and unpacks the one with the program.
install_package() {
    "$root/scripts/package" "$build" . >/dev/null
    dpkg-deb --extract graft_*.deb extracted
    use_prefix "$PWD/extracted/usr"
}

is_rewritten() {
    readelf -SW "$1" | grep '\.graft\.text' >/dev/null
}

# Optimizes gzip and compares the result, to show that the installed Graft works.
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
