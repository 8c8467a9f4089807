# shellcheck shell=bash
# Every test starts by sourcing this file, or another helper in this folder, which sources it. The test then runs in a
# scratch folder of its own, and ends at the first command that fails. It also gets the functions of elf.sh and
# recordings.sh, and these names:
#
#     graft, fast_graft   Graft with ASan and UBSan; the usual build, for large files
#     $here               the test's own folder, which holds its programs
#     $programs           the programs and headers that tests in several folders share
#     $tests, $root       tests/, and the top of the tree
#     $build, $scratch    the build folder, and the scratch folder
[[ -z ${has_harness-} ]] || return 0
has_harness=yes

set -Eeuo pipefail
shopt -s inherit_errexit

tests=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
root=$(dirname "$tests")
build=${GRAFT_BUILD:-$root/build}
# shellcheck disable=SC2034
here=$(cd "$(dirname "$0")" && pwd) programs=$tests/programs
export LC_ALL=C ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99:print_stacktrace=1
unset GRAFT_OUTPUT GRAFT_CACHE_MIB DEBUGINFOD_URLS

scratch=$(mktemp -d)
chmod 755 "$scratch"
cd "$scratch"
GRAFT_TEST_CACHE=$("$root/scripts/cache-folder") # the downloaded tools stay in the real cache
export GRAFT_TEST_CACHE
export XDG_CACHE_HOME=$scratch/.cache

# Graft warns an ordinary user when a set-ID program was opened during its run, and cannot tell by whom. So that tests
# which run beside each other do not cause that, they use plain copies of these two.
for tool in mount umount; do
    [[ -e $build/plain-tools/$tool ]] && continue
    install -D "$(type -P $tool)" "$build/plain-tools/$tool.$$"
    mv "$build/plain-tools/$tool.$$" "$build/plain-tools/$tool"
done
unset tool
PATH=$build/plain-tools:$PATH

clean_up() {
    local children
    children=$(jobs -p)
    # shellcheck disable=SC2086
    [[ -z $children ]] || kill -KILL $children 2>/dev/null || true
    if [[ -n ${GRAFT_KEEP-} ]]; then echo "kept $scratch"; else rm -rf "$scratch"; fi
}
trap clean_up EXIT
trap 'echo "${BASH_SOURCE[0]}:$LINENO: failed: $BASH_COMMAND" >&2' ERR

graft() { "$build/graft-sanitized" "$@"; }
fast_graft() { "$build/graft" "$@"; }

# fail MESSAGE: ends the test, and names the line of the test that led here.
fail() {
    echo "${BASH_SOURCE[-1]}:${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

# skip REASON: ends the test as skipped. Use it only for what a machine may truly lack, such as a processor feature or
# root.
skip() {
    echo "SKIPPED: $*"
    exit 77
}

# not COMMAND...: expects the command to fail. `! COMMAND` would not do, since it never ends a script.
not() {
    if "$@"; then fail "should have failed: $*"; fi
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

# expect_true '0.5 < 1': expects a comparison of numbers to hold, as awk reads it.
expect_true() {
    awk "BEGIN { exit !($1) }" || fail "does not hold: $1"
}

# expect_near VALUE REFERENCE PERCENT
expect_near() {
    expect_true "$1 >= $2 * (1 - $3 / 100) && $1 <= $2 * (1 + $3 / 100)"
}

# expect_status STATUS COMMAND...
expect_status() {
    local status=0
    "${@:2}" || status=$?
    expect_equal "$status" "$1"
}

# expect_error STATUS PATTERN COMMAND...: expects that status, one matching line on standard error, and nothing on
# standard output.
expect_error() {
    local status=0
    "${@:3}" >"$scratch/error.out" 2>"$scratch/error.err" || status=$?
    [[ $status == "$1" && ! -s $scratch/error.out && $(wc -l <"$scratch/error.err") == 1 ]] &&
        grep -qE -- "$2" "$scratch/error.err" && return
    fail "expected status $1 and one line with '$2', got $status: $(cat "$scratch/error.out" "$scratch/error.err")"
}

# has PATTERN [FILE...]: expects a line to match. Unlike `grep -q`, it reads all its input, so the writer meets no
# broken pipe.
has() {
    local text
    text=$(cat "${@:2}")
    grep -qE -- "$1" <<<"$text" || fail "no '$1' in: $(head -c 3000 <<<"$text")"
}

# wait_for COMMAND...: repeats the command until it succeeds. The test fails once the pauses add up to 30 seconds.
wait_for() {
    for _ in {1..6000}; do
        "$@" && return
        sleep 0.005
    done
    fail "never came true: $*"
}

. "$tests/lib/elf.sh"
. "$tests/lib/recordings.sh"
