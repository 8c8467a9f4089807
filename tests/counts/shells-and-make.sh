#!/usr/bin/env bash
# dash forks and vforks, and make uses posix_spawn. Nothing of theirs is counted twice, or lost.
. "$(dirname "$0")/../lib/harness.sh"

nm -D "$(command -v dash)" | has ' vfork'
nm -D "$(command -v make)" | has ' posix_spawn'
printf 'SHELL = dash\nall: %s\njob%%:\n\t@(echo $@) | cat; /bin/true; true\n' "$(echo job{1..20})" >Makefile
make | sort >expected

# The entry point runs once in each process that starts the file.
starts_of() {
    fast_graft report --json | jq --arg path "$(realpath "$(command -v "$1")")" \
        --arg entry "$(readelf -h "$(command -v "$1")" | awk '/Entry point/ { print $4 }')" \
        '.functions[] | select(.module == $path and .address == $entry).calls'
}

for exact in "" --exact; do
    fast_graft record counts $exact --in dash --in make -- make -j4 | sort | diff expected -
    expect_equal "$(starts_of make) $(starts_of dash)" "1 20"
    graft report --json | jq -e '.lost == 0'
done
