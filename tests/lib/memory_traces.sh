# shellcheck shell=bash
# What the tests of memory traces share.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# build_accesses COMPILER
build_accesses() {
    "$1" -O2 -g -static -nostdlib -fno-pie -fno-stack-protector -mno-red-zone "$tests/memory/accesses.c" -o accesses
}

# build_cases FLAG...
build_cases() {
    gcc -O2 -g -D_GNU_SOURCE -pthread "$@" "$tests/memory/traced_cases.c" -o cases
}

# total REC KEY
total() {
    fast_graft report "$1" --json --limit 1 | jq "$2"
}

# accesses_in REC OPTION...: fetches, loads and stores, each with its address and size.
accesses_in() {
    fast_graft view "$@" | awk '$3 ~ /^(fetch|load|store)$/ { print $3, $4, $5 }'
}

# expect_near VALUE REFERENCE PERCENT
expect_near() {
    expect_true "$1 >= $2 * (1 - $3 / 100) && $1 <= $2 * (1 + $3 / 100)"
}
