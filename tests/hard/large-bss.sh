#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

compilers=(gcc) rewrites=(counts optimize calls) # only the segments matter

check_input() {
    expect_true "$(size "$1" | awk 'NR == 2 { print $3 }') >= 2^30"
}

check_rewritten() {
    expect_true "$(stat -c %s "$1") < 5 * $(stat -c %s subject) + 2^16"
    expect_calls "$2" touch=4
}

hard_case "$here/large_bss.c"

for flag in -pie -no-pie; do
    gcc -O2 $flag -mcmodel=medium -DGIBIBYTES=3 "$here/large_bss.c" -o far
    expect_true "$(size far | awk 'NR == 2 { print $3 }') > 2^31"
    expect_error 1 'far: .*2 GiB.*out of reach' graft optimize far -o out --shuffle 1
    expect_error 1 'far: .*2 GiB.*out of reach' graft instrument counts far -o out
    not test -e out
done
