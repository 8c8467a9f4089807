# shellcheck shell=bash
# Helpers for the tests of the cache of instrumented files.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

cache=$XDG_CACHE_HOME/graft

# build_counter ROUNDS [FLAG...]: builds ./counter, which calls `step` that often and prints the number.
build_counter() {
    cat >counter.c <<END
#include <stdio.h>
static volatile int total;
__attribute__((noipa)) void step(void) { for (volatile int i = 0; i < 1; i++) total++; }
int main(void) { for (int i = 0; i < $1; i++) step(); printf("%d\n", total); }
END
    gcc -O1 counter.c -o counter "${@:2}"
}

# entries: lists the cache's entries with their inodes, so that one which was written anew shows as a change.
entries() {
    find "$cache" -type f -name '[0-9a-f]*' -printf '%f %i\n' | sort
}

count_entries() {
    entries | wc -l
}
