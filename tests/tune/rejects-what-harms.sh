#!/usr/bin/env bash
# A setting is not kept if it takes too much memory, or changes the exit status.
. "$(dirname "$0")/../lib/tuning.sh"

build_heap
tune_by_faults heap -o tuned -- ./heap sparse
setting_holds --huge-heap '(.kept | not) and .measured.speedup > 2 and (.reason | test("memory"))'

tune_by_faults heap -o tuned -- ./heap picky
setting_holds --huge-heap '(.kept | not) and (.reason | test("exit status"))'
./tuned picky >/dev/null

# shellcheck disable=SC2016
expect_status 1 tune heap -o never -- sh -c './heap small >/dev/null; echo "$GRAFT_SIDE"'
has 'behaves differently.*standard output.*kept as never.profile' err
[[ ! -e never && -s never.profile ]]
