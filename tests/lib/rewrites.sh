# shellcheck shell=bash
# Defines the kinds of rewrite that tests put a file through, and checks one build of a program under several of them.
# The harnesses for hard cases, real suites, toolchains and Debian roots build on this file.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# What rewrite_as passes to `instrument calls` and `instrument memory`.
calls_options=(--min-instructions 0 --internal-module-include .)
memory_options=(--max-size 4M)

# rewrite_as KIND TOOL FILE OUT [COUNTS]: rewrites FILE into OUT with TOOL, which is a build of Graft. The kinds
# `optimize` and `sampled` take their profile from the recording COUNTS. With GRAFT_FULL_MATRIX, `optimize` asks for a
# huge heap too.
rewrite_as() {
    local kind=$1 tool=$2 file=$3 output=$4
    case $kind in
    shuffle) "$tool" optimize "$file" -o "$output" --shuffle "${GRAFT_SEED:-1}" ;;
    optimize) "$tool" optimize "$file" -o "$output" --profile "$5" ${GRAFT_FULL_MATRIX:+--huge-heap} ;;
    sampled) optimize_from_samples "$tool" "$file" "$5" "$output" ;;
    exact) "$tool" instrument counts "$file" -o "$output" --exact ;;
    calls) "$tool" instrument calls "$file" -o "$output" "${calls_options[@]}" ;;
    memory) "$tool" instrument memory "$file" -o "$output" "${memory_options[@]}" ;;
    *) "$tool" instrument "$kind" "$file" -o "$output" ;;
    esac
}

# optimize_from_samples TOOL FILE COUNTS OUT: optimizes from samples that are made up from the recording COUNTS, one for
# each branch that was taken. It also asks for huge pages, for code and heap, unless FILE is a library without DT_INIT.
optimize_from_samples() {
    local flags=(--huge-pages --huge-heap)
    fast_graft export "$3" --to fdata --in "$2" -o "$scratch/branches.fdata" >/dev/null
    awk 'BEGIN { print "no_lbr cpu-clock:" } $1 { print $1, $2, $3, $8 }' "$scratch/branches.fdata" >"$scratch/samples.fdata"
    [[ $(readelf -d "$2" 2>/dev/null | awk '/\(SONAME\)/ { name = 1 } /\(INIT\)/ { init = 1 } END { print name && !init }') == 0 ]] || flags=()
    "$1" optimize "$2" -o "$4" --profile "$scratch/samples.fdata" "${flags[@]}"
}

# outcome_of PROGRAM: runs it with the argument `run`, and prints its output and its status.
outcome_of() {
    local status=0
    GRAFT_OUTPUT=$PWD/$(basename "$1").data timeout -s KILL 20 "$1" run || status=$?
    echo "status $status"
}

# expect_rewrites_alike PROGRAM: expects each rewrite to behave as the program does. The program takes `train` or `run`
# as its argument. The rewrites are left in the files `shuffled`, `counted`, `traced` and `optimized`.
expect_rewrites_alike() {
    local file
    outcome_of "$1" >expected
    has '^status 0$' expected
    rewrite_as shuffle graft "$1" shuffled >/dev/null
    rewrite_as counts fast_graft "$1" counted >/dev/null
    rewrite_as calls fast_graft "$1" traced >/dev/null
    graft optimize "$1" -o optimized -- "$1" train >/dev/null
    for file in shuffled counted traced optimized; do
        outcome_of "./$file" | diff expected - || fail "$file differs"
        rm -rf "$file.data"
    done
}

# expect_left_in_place FILE FUNCTION PATTERN: expects that the function cannot move, for a reason that matches.
expect_left_in_place() {
    fast_graft inspect "$1" --json | jq -r --arg name "$2" '.functions[] | select(.name == $name and (.movable | not)).reason' |
        has "$3"
}
