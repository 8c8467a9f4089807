# shellcheck shell=bash
# For the tests of --tune. They go by a metric and never by time, so a busy machine cannot change their results.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# build_heap: makes ./heap, from tests/tune/heap.c.
build_heap() {
    grep -qsE '\[madvise\]' /sys/kernel/mm/transparent_hugepage/enabled ||
        skip 'only where huge pages are given on request does --huge-heap save page faults for certain'
    gcc -O1 "$here/heap.c" -o heap
}

# tune ARGUMENT...: the JSON goes to ./result, and the messages to ./err. Graft's own memory counts towards each run's
# peak, so the sanitized build would hide a choice's cost.
tune() { "${tuning_graft:-graft}" optimize --tune --pairs 6 --json "$@" >result 2>err; }
tune_by_faults() { tuning_graft=fast_graft tune --metric 'faults ([0-9]+)' --lower-is-better "$@"; }

# tuning_holds JQ_CONDITION, and setting_holds OPTION JQ_CONDITION
tuning_holds() { jq -e ".tuning | $1" result >/dev/null || fail "does not hold: $1: $(cat result err)"; }
setting_holds() { tuning_holds "first(.settings[] | select(.option == \"$1\")) | $2"; }
