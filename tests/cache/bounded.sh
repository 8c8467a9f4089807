#!/usr/bin/env bash
# The least recently used entry goes when the cache is full, and runs in parallel do not disturb each other.
. "$(dirname "$0")/../lib/cache.sh"

echo 'const char ballast[330000] = {1};' >ballast.c
build_counter 7 ballast.c
export GRAFT_CACHE_MIB=1
for name in a b c; do cp counter $name; done
graft record counts -- ./a
used_again=$(entries)
graft record counts -- ./b
graft record counts -- ./a
graft record counts -- ./c
expect_equal "$(count_entries)" 2
entries | has "$used_again"

runs=()
for name in a b c; do
    for run in 1 2; do
        graft record counts -o $name$run.data -- ./$name >$name$run.out 2>&1 &
        runs+=($!)
    done
done
for run in "${runs[@]}"; do wait "$run"; done
expect_equal "$(sort -u ./*.out)" 7
expect_true "$(cat "$cache"/* | wc -c) <= 2^20"
