#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

compilers=(gcc)              # only the linker matters
rewrites=(counts optimize calls) # with and without a writable segment

# The segments that must not change, without their file offsets; then every note but the build ID.
kept_parts() {
    readelf -lW "$1" | awk '$1 ~ /^(GNU_STACK|GNU_RELRO|TLS)$/ { $2 = ""; print }
                            $1 ~ /^(NOTE|GNU_PROPERTY|INTERP)$/ { print $1, $5 }'
    readelf -nW "$1" | sed 's/Build ID: .*//'
}

# Graft's note has the last program header, and the last loaded section of notes.
without_own_note() {
    awk '/^$/ && !is_past_headers++ { count-- } /^Displaying/ { is_own = /[.]note[.]graft/; if (is_own) count-- }
         !is_own { lines[count++] = $0 } END { for (i = 0; i < count; i++) print lines[i] }'
}

check_input() {
    chmod 751 "$1"
    has 'RELRO r--' < <(run_subject . run)
    has "stack $stack" < <(run_subject . run)
    kept_parts "$1" | has '^NOTE'
}

check_rewritten() {
    diff <(kept_parts subject) <(kept_parts "$1" | without_own_note)
    not grep -qE 'LOAD .* RWE' < <(readelf -lW "$1")
    expect_equal "$(stat -c %a "$1")" 751
    not test "$(build_id subject)" = "$(build_id "$1")"
}

stack=rw-
hard_case "$here/own_mappings.c" -Wl,-z,relro,-z,now
stack=rwx link_modes=(pie)
hard_case "$here/own_mappings.c" -Wl,-z,execstack
