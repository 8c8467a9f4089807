# shellcheck shell=bash
# Samples programs/spinner.c, by perf events and by ptrace.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

spinner() { gcc -O2 -D_GNU_SOURCE -pthread "$programs/spinner.c" "$@"; }
spinner -o spinner
gcc -O2 "$tests/samples/no_perf_events.c" -o no-perf-events

# Each is a word to put before a command. Where the machine forbids perf events, both lead to ptrace.
# shellcheck disable=SC2034
ways=(env ./no-perf-events)

# A test that records often, along paths that others cover, picks the build without sanitizers.
recorder_build=graft-sanitized

# record WAY ARGUMENT...: into ./rec, which then is folded into ./folded.
record() {
    "$1" "$build/$recorder_build" record samples -o rec "${@:2}"
    fold_stacks
}

fold_stacks() { fast_graft export rec --to folded -o folded 2>/dev/null; }

# samples PATTERN: how many of the folded stacks match.
samples() { grep -E -- "$1" folded | awk '{ sum += $NF } END { print sum + 0 }' || true; }

# expect_share PATTERN LEAST [MOST]
expect_share() {
    local part whole
    part=$(samples "$1")
    whole=$(samples .)
    awk "BEGIN { exit !($part > 0 && $part >= $2 * $whole && $part <= ${3:-1} * $whole) }" ||
        fail "'$1' has $part of $whole samples: $(cut -c 1-200 folded)"
}
