# shellcheck shell=bash
# Every benchmark starts by sourcing this file, which has the functions that time commands and print rows. The benchmark
# then runs in build/bench, where it may keep what is slow to make.
set -euo pipefail
shopt -s inherit_errexit

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034
workloads=$root/bench/workloads
PATH=$root/build:$PATH
export LC_ALL=C PYTHONHASHSEED=0 PERL_HASH_SEED=0
export GRAFT_CACHE_MIB=0 # so that what Graft costs does not depend on what ran before
mkdir -p "$root/build/bench"
cd "$root/build/bench"

# row WHAT FIGURE [TARGET]: prints one row of results.
row() {
    printf '%-58s %-28s %s\n' "$1" "$2" "${3:+target: $3}"
}

# compared FILE OTHER COMMAND...: prints the JSON of `graft compare`, which fails if the outputs differ.
compared() {
    graft compare "$1" "$2" --json --pairs "${PAIRS:-30}" -- "${@:3}" </dev/null
}

# speedup and slowdown take the arguments of `compared`, and print a ratio with its 95% interval.
speedup() {
    compared "$@" | jq -r '"\(.speedup) \(.speedup_low) \(.speedup_high)"' | xargs printf '%.3f (%.3f to %.3f)'
}

slowdown() {
    compared "$@" | jq -r '"\(1 / .speedup) \(1 / .speedup_high) \(1 / .speedup_low)"' |
        xargs printf '%.2f (%.2f to %.2f)'
}

# seconds COMMAND...: prints how long the command takes by the clock.
seconds() {
    local start=$EPOCHREALTIME
    "$@" >/dev/null
    awk "BEGIN { print $EPOCHREALTIME - $start }"
}

# Prints the median of the numbers on standard input, with its 95% interval.
median() {
    sort -g | awk '
        { values[NR] = $1 }
        END {
            edge = int((NR - 1.96 * sqrt(NR)) / 2); edge = edge < 0 ? 0 : edge
            median = (values[int((NR + 1) / 2)] + values[int(NR / 2) + 1]) / 2
            printf "%.3f (%.3f to %.3f)", median, values[edge + 1], values[NR - edge]
        }'
}

# median_ratio FIRST SECOND: calls the two functions in interleaved pairs, and prints the median ratio of their outputs.
median_ratio() {
    local pair first second
    for ((pair = 0; pair < ${PAIRS:-30}; pair++)); do
        if ((pair % 2)); then first=$($1) second=$($2); else second=$($2) first=$($1); fi
        awk "BEGIN { print $first / $second }"
    done | median
}

# time_in_rounds ORIGINAL OTHER... -- ARGUMENT...: runs the programs by turns, and writes a column of CPU seconds for
# each to the file `rounds`. Each must print what the original does. Speed also depends on which page frames hold a
# file, so each round has fresh copies.
time_in_rounds() {
    local files=() round index
    while [[ $1 != -- ]]; do files+=("$1") && shift; done
    shift
    for index in "${!files[@]}"; do
        "./${files[index]}" "$@" >"output$index"
        cmp output0 "output$index"
    done
    for ((round = 0; round < ${PAIRS:-30}; round++)); do
        for index in "${!files[@]}"; do cp "${files[index]}" "runner$index"; done
        "$root/bench/take_turns.py" ./runner? -- "$@"
        rm runner?
    done >rounds
    rm output?
}

# A side is a folder that holds files under the paths at which they are to be used, as a bundle's root/ does.
# add_to_side SIDE FILE PATH
add_to_side() { install -D "$2" "$1$(realpath "$3")"; }

# stock_side NEW SIDE: makes a side with the installed files that SIDE replaces.
stock_side() {
    rm -rf "$1"
    find "$2" -type f -printf '/%P\n' | while read -r path; do add_to_side "$1" "$path" "$path"; done
}

# write_runner INDEX SIDE: writes a script that runs its arguments with fresh copies of the side's files in force.
write_runner() {
    local namespaces=(--mount) mounts
    ((EUID == 0)) || namespaces+=(--map-current-user --keep-caps)
    rm -rf "files$1"
    cp -r "$2" "files$1"
    mounts=$(find "files$1" -type f -printf "mount --bind $PWD/%p /%P && ")
    printf '#!/bin/bash\nRUNNER=%s exec unshare %s sh -c %q - "$@"\n' "$1" "${namespaces[*]}" "$mounts exec \"\$@\"" \
        >"runner$1"
    chmod +x "runner$1"
}

# time_sides_in_rounds SIDE... -- COMMAND...: as time_in_rounds, for a command of one process that uses the sides' files.
time_sides_in_rounds() {
    local sides=() round index
    while [[ $1 != -- ]]; do sides+=("$1") && shift; done
    shift
    for ((round = 0; round < ${PAIRS:-30}; round++)); do
        for index in "${!sides[@]}"; do
            write_runner "$index" "${sides[index]}"
            ((round)) || { "./runner$index" "$@" >"output$index" && cmp output0 "output$index" >&2; }
        done
        "$root/bench/take_turns.py" ./runner? -- "$@"
    done >rounds
    rm -r runner? files? output?
}

# ratio_of_columns FIRST SECOND: prints the median ratio of two columns of the file `rounds`.
ratio_of_columns() { awk "{ print \$$1 / \$$2 }" rounds | median; }

# cost COMMAND...: prints the command's time and its peak memory.
cost() {
    /usr/bin/time -o cost.txt -f '%e %U %S %M' "$@" >cost.log 2>&1
    awk '{ printf "%.2f s, %.2f CPU s, %d MiB", $1, $2 + $3, $4 / 1024 }' cost.txt
}

# stb_source NAME...: prints a C file that holds these libraries of libstb-dev.
stb_source() {
    for name; do
        printf '#define STB_%s_IMPLEMENTATION\n#include <stb/stb_%s.h>\n' "${name^^}" "$name"
    done
}
