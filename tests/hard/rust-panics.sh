#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

compilers=(rustc) link_modes=(pie) # as Rust programs are shipped

build_subject() {
    /usr/bin/rustc -O -C strip=debuginfo "$@" -o subject
}

check_input() {
    expect_equal "$(run_subject . run | grep -c '^Err(Some')" 3
}

check_rewritten() {
    expect_moved "$1" may_panic pass_on
    expect_calls "$2" may_panic=6 pass_on=6
}

hard_case "$here/catch_unwind.rs"

# Other orders put landing pads before their calls, and at the very start of a part.
./subject run >expected
for seed in 2 3 4 5; do
    fast_graft optimize subject -o shuffled --shuffle $seed
    ./shuffled run | diff expected -
done
