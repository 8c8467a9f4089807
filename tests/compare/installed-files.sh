#!/usr/bin/env bash
# While a bundle is installed, the old side gets the saved originals.
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/harness.sh"

enter=(unshare --mount)
[[ $EUID == 0 ]] || enter+=(--map-root-user)
"${enter[@]}" true || skip "mount namespaces are forbidden here"

# Runs Graft with a scratch folder in the place of /var/lib, where it saves originals.
private_graft() { "${enter[@]}" sh -c 'mount --bind state /var/lib && exec "$@"' - "$build/graft-sanitized" "$@"; }

mkdir state
gcc -O2 "$programs/call_chain.c" -o program
cp program original
graft optimize -o fast --in program -- ./program >/dev/null
private_graft install fast
not cmp -s program original
graft inspect program | has 'was rewritten by Graft'

# expect_sides OPERAND...
expect_sides() {
    rm -f old new
    private_graft compare "$@" --pairs 1 -- sh -c './program && cat program >$GRAFT_SIDE' 2>err | has '^Same output'
    expect_equal "$(<err)" ""
    cmp old original
    cmp new program
}
expect_sides fast
expect_sides program program
