# shellcheck shell=bash
# For the tests of the optimizer's passes. Builds `subject` and trains it on numbers that are not negative.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

gcc -O2 -fPIE -pie "$here/main.c" "$here/shapes.S" -o subject
graft record counts -- ./subject 0 >/dev/null

# optimize_to FILE [OPTION...]: the result must run as the original does, also on paths that training never took.
optimize_to() {
    graft optimize subject --profile graft.data -o "$@" >/dev/null
    expect_equal "$("./$1" 0)" "$(./subject 0)"
    expect_equal "$("./$1" -500)" "$(./subject -500)"
}

# code_of FILE SYMBOL [SECTION]: the symbol's instructions on one line, each followed by a semicolon. By default they
# are those of the copy.
code_of() {
    objdump -d --no-show-raw-insn -j "${3:-.graft.text}" "$1" |
        awk -F '\t' -v label="<$2>:" '/>:$/ { is_inside = index($0, label) } is_inside && $2 { printf "%s; ", $2 }'
}

# check_pass PASS: the test's `has_effect FILE` must hold with all passes, and fail without this one.
check_pass() {
    optimize_to with
    optimize_to without --disable-pass "$1"
    has_effect with || fail "$1 had no effect"
    not has_effect without
}
