#!/usr/bin/env bash
# The output depends on neither the build of Graft, the number of processors, nor the output's name.
. "$(dirname "$0")/../lib/harness.sh"

one_processor() { taskset -c "$(taskset -cp $$ | sed -E 's/.*: ([0-9]+).*/\1/')" "$build/graft" "$@"; }

expect_same_bytes() {
    graft "$@" -o first
    one_processor "$@" -o second
    cmp first second
}

seq 20000 >input
graft record counts -- gzip -c input >/dev/null
expect_same_bytes optimize gzip --profile graft.data
cp first from-profile
expect_same_bytes optimize gzip --shuffle 5
graft optimize gzip --shuffle 6 -o second
not cmp -s first second
expect_same_bytes instrument counts gzip
expect_same_bytes instrument counts gzip --exact

graft optimize gzip -o trained -- gzip -c input >/dev/null
cmp from-profile trained
