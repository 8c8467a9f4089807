# shellcheck shell=bash
# Builds the programs whose calls or memory accesses are traced. recordings.sh has the checks of the traces.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# build_traced COMPILER ARGUMENT...: makes ./subject, and ./traced with probes in its tiny functions too.
build_traced() {
    "$1" -O2 -D_GNU_SOURCE -pthread "${@:2}" -o subject
    graft instrument calls subject -o traced --min-instructions 0 >/dev/null
}

# trace ARGUMENT...: runs ./traced into a fresh graft.data.
trace() {
    rm -rf graft.data
    timeout -k 1 120 ./traced "$@"
}

# build_accesses COMPILER: builds memory/accesses.c, which uses no C library, as ./accesses.
build_accesses() {
    "$1" -O2 -g -static -nostdlib -fno-pie -fno-stack-protector -mno-red-zone "$tests/memory/accesses.c" -o accesses
}

# build_cases FLAG...: builds memory/traced_cases.c as ./cases.
build_cases() {
    gcc -O2 -g -D_GNU_SOURCE -pthread "$@" "$tests/memory/traced_cases.c" -o cases
}

# retrace OPTION...: makes ./traced anew from ./subject, with these options too.
retrace() {
    graft instrument calls subject -o traced --min-instructions 0 "$@" >/dev/null
}

# expect_events_within BYTES: expects the threads' files and the flight files to be no larger together.
expect_events_within() {
    local size
    size=$(find graft.data -name '*.calls' -printf '%s\n' -o -name '*.flight' -printf '%s\n' | jq -s add)
    ((size <= $1)) || fail "the events take $size bytes"
}
