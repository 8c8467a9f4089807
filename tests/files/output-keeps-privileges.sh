#!/usr/bin/env bash
# OUT has its input's owner, group, set-ID bits, capabilities and ACL, or Graft says what it lacks.
. "$(dirname "$0")/../lib/users.sh"

is_root || skip "only root can make a program of another user's"
gcc -O2 "$programs/endings.c" -o plain
rules_of() { stat -c '%u %g %a' "$1" && getcap "$1" | cut -d' ' -f2 && getfacl -cnp "$1"; }

install -o 1 -g 2 -m 6755 plain set-id
install -m 755 plain capable
setcap cap_net_raw+ep capable || skip "the file system has no capabilities"
install -g 65534 -m 750 plain for-group
install -m 755 plain barred
setfacl -m u:1:--- barred || skip "the file system has no ACLs"

# The folder would hand on its own group, and an ACL that lets another user in.
install -d -g 3 -m 2777 out
setfacl -d -m u:4:rwx out
for name in set-id capable for-group barred; do
    expect_equal "$(graft optimize $name --shuffle 1 -o out/$name 2>&1 >/dev/null)" ""
    expect_equal "$(rules_of out/$name)" "$(rules_of $name)"
done
graft instrument counts set-id -o out/counting
expect_equal "$(rules_of out/counting)" "$(rules_of set-id)"

# expect_lacking FILE LOSSES RULES
expect_lacking() {
    as_user ./graft optimize "$1" --shuffle 1 -o "out/own-$1" 2>&1 | has "warning: out/own-$1: lacks the $2 of $1;"
    expect_equal "$(stat -c '%u %g %a' "out/own-$1")" "$3"
}

expect_lacking set-id 'set-user-ID bit and set-group-ID bit' '65534 3 755'
expect_lacking capable capabilities '65534 3 755'
expect_lacking barred ACL '65534 3 700'
install -o 65534 -g 2 -m 750 plain other-group
expect_lacking other-group group '65534 3 700'

# Who owns a program that all may run makes no difference.
expect_equal "$(as_user ./graft optimize plain --shuffle 1 -o out/own-plain 2>&1 >/dev/null)" ""
