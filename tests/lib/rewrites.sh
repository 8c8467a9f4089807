# shellcheck shell=bash
# For a test of one build of one program, which takes `train` or `run` as its argument.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# outcome PROGRAM: what it prints when it runs, and its status.
outcome() {
    local status=0
    GRAFT_OUTPUT=$PWD/$(basename "$1").data timeout -s KILL 20 "$1" run || status=$?
    echo "status $status"
}

# expect_rewrites_alike PROGRAM: leaves the files `shuffled`, `counted`, `traced` and `optimized`.
expect_rewrites_alike() {
    local file
    outcome "$1" >expected
    has '^status 0$' expected
    graft optimize "$1" -o shuffled --shuffle "${GRAFT_SEED:-1}" >/dev/null
    fast_graft instrument counts "$1" -o counted >/dev/null
    fast_graft instrument calls "$1" -o traced --min-instructions 0 --internal-module-include . >/dev/null
    graft optimize "$1" -o optimized -- "$1" train >/dev/null
    for file in shuffled counted traced optimized; do
        outcome "./$file" | diff expected - || fail "$file differs"
        rm -rf "$file.data"
    done
}

# expect_reason FILE FUNCTION PATTERN: the function stays in place for such a reason.
expect_reason() {
    fast_graft inspect "$1" --json | jq -r --arg name "$2" '.functions[] | select(.name == $name and (.movable | not)).reason' |
        has "$3"
}
