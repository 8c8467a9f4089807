# shellcheck shell=bash
# Records stack samples, both by perf events and by ptrace, and checks where they fall. Sourcing this builds
# programs/spinner.c as ./spinner.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

spinner() { gcc -O2 -D_GNU_SOURCE -pthread "$programs/spinner.c" "$@"; }
spinner -o spinner
gcc -O2 "$tests/samples/no_perf_events.c" -o no-perf-events

# Each launcher is a word to put before Graft. The second forbids perf events, so that Graft samples by ptrace. Where
# the machine forbids them itself, both lead to ptrace.
# shellcheck disable=SC2034
launchers=(env ./no-perf-events)

# A test that records often, through code that other tests cover, sets this to the faster build, `graft`.
recorder_build=graft-sanitized

# record LAUNCHER ARGUMENT...: records samples into ./rec, and writes their folded stacks to ./folded.
record() {
    "$1" "$build/$recorder_build" record samples -o rec "${@:2}"
    fold_stacks
}

fold_stacks() { fast_graft export rec --to folded -o folded 2>/dev/null; }

# samples PATTERN: prints the number of samples whose folded stacks match.
samples() { grep -E -- "$1" folded | awk '{ sum += $NF } END { print sum + 0 }' || true; }

# expect_share PATTERN LEAST [MOST]: expects the share of the samples that match to lie in this range.
expect_share() {
    local part whole
    part=$(samples "$1")
    whole=$(samples .)
    awk "BEGIN { exit !($part > 0 && $part >= $2 * $whole && $part <= ${3:-1} * $whole) }" ||
        fail "'$1' has $part of $whole samples: $(cut -c 1-200 folded)"
}
