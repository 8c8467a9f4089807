#!/usr/bin/env bash
# mcount drops calls from outside the old code, so its callers stay, and gprof still counts them.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >profiled.c <<'END'
__attribute__((noipa)) int leaf(int n) { return n + 1; }
int main(void) { int n = 0; while (n < 37) n = leaf(n); }
END
for flags in -pie '-fno-pie -no-pie' '-fno-pie -no-pie -mfentry' -static; do
    # shellcheck disable=SC2086
    gcc -O2 -pg $flags profiled.c -o subject
    expect_left_in_place subject leaf 'return address'
    fast_graft optimize subject -o shuffled --shuffle 1 >/dev/null
    ./shuffled
    gprof -b -p subject gmon.out | has ' 37 .* leaf$'
    rm gmon.out
done
