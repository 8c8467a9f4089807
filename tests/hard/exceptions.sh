#!/usr/bin/env bash
. "$(dirname "$0")/../lib/hard_case.sh"

check_input() {
    has '^caught 2.5 again' < <(run_subject . run)
    readelf -SW "$1" | has '\.gcc_except_table'
    [[ $compiler-$symbols != gcc-named ]] || nm "$1" | has 'rethrower.*\.cold'
    [[ $compiler-$mode != gcc-static ]] || not grep -q GNU_EH_FRAME < <(readelf -lW "$1")
}

# Prints "START END LSDA" for each FDE, with addresses of eight digits.
frames_of() {
    llvm-dwarfdump --eh-frame "$1" | awk '
        / FDE / { if (range) print range, lsda; range = substr($NF, 4); sub(/\.+/, " ", range); lsda = "none" }
        /LSDA Address/ { lsda = $3 }
        END { print range, lsda }'
}

# Each part of a function with handlers has its own FDE and table. The table gives no landing-pad base, since
# personality routines disagree on how to read one.
check_tables() {
    local frames part lsda header parts=0
    frames=$(frames_of "$1")
    for part in $(objdump -t "$1" | awk '$4 == ".graft.text" && $6 ~ /thrower|catcher/ { print substr($1, 9) }'); do
        lsda=$(awk -v start="$part" '$1 "" <= start "" && start "" < $2 "" { print $3 }' <<<"$frames")
        has '^[0-9a-f]{16}$' <<<"$lsda"
        header=$(objdump -s --start-address=$((16#$lsda)) --stop-address=$((16#$lsda + 5)) "$1" |
            awk '/^ / { print $2 $3; exit }')
        has '^ff' <<<"$header"
        parts=$((parts + 1))
    done
    # In a static file, all that is cold may be left in the original.
    expect_true "$parts > 3 || (\"$mode\" ~ /static/ && $parts == 3)"
}

check_rewritten() {
    expect_moved "$1" thrower rethrower catcher
    expect_calls "$2" thrower=5 rethrower=5 catcher=5
    [[ $2-$symbols != optimize-named ]] || check_tables "$1"
}

compilers=(gcc)
hard_case "$programs/exceptions.cc" -std=c++14
compilers=(clang) link_modes=(pie fixed shared) # exceptions-libcxx.sh has its static builds
hard_case "$programs/exceptions.cc" -std=c++14
