#!/usr/bin/env bash
# Whoever starts a privileged program must not choose where it writes.
. "$(dirname "$0")/../lib/users.sh"

is_root || skip "only root can make a program of another user's"
cp "$(command -v id)" subject
chmod u+s subject
[[ $(as_user ./subject -u) == 0 ]] || skip "the set-user-ID bit has no effect here"

for bit in u+s:-u g+s:-g; do
    chmod 755 subject && chmod "${bit%:*}" subject
    graft instrument counts subject -o counting
    expect_equal "$(GRAFT_OUTPUT=chosen as_user ./counting "${bit#*:}" 2>&1)" 0
    expect_equal "$(as_user ./counting "${bit#*:}" 2>&1)" 0
    [[ ! -e chosen && ! -e graft.data ]] || fail "a privileged process recorded"
done

# Its owner gains nothing by it, and so may record.
./counting
graft report --json | jq -e '.instructions > 0'

# A stand-in has no such bit, and Graft says so.
as_user ./graft record counts -o user.data -- ./subject -g 2>&1 | has 'warning: .*subject is set-group-ID'
