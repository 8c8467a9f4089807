# shellcheck shell=bash
# For tests of `calls`. A path is a chain of callers, as in "main;outer;inner".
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

# build_accesses COMPILER
build_accesses() {
    "$1" -O2 -g -static -nostdlib -fno-pie -fno-stack-protector -mno-red-zone "$tests/memory/accesses.c" -o accesses
}

# build_cases FLAG...
build_cases() {
    gcc -O2 -g -D_GNU_SOURCE -pthread "$@" "$tests/memory/traced_cases.c" -o cases
}
