#!/usr/bin/env bash
# An ordinary user's command keeps the privilege of a program that it names, and is warned of any other's loss.
. "$(dirname "$0")/../lib/users.sh"

is_root || skip "only root can make a program of another user's"
as_user unshare --map-root-user --mount true || skip "user namespaces are forbidden here"
gcc -O2 "$programs/endings.c" -o subject
mkdir helpers
install -o 1 -m 4711 "$(command -v id)" helpers/id
install "$(command -v cat)" helpers/cat
setcap cap_dac_read_search+ep helpers/cat || skip "the file system has no capabilities"
(umask 077 && echo secret >private)
[[ $(as_user helpers/id -u) == 1 ]] || skip "the set-user-ID bit has no effect here"

record=(./graft record counts --in subject --)
expect_equal "$(as_user "${record[@]}" sh -c './subject return 3; helpers/id -u; helpers/cat private' 2>&1)" $'done\n1\nsecret'
expect_equal "$(figure graft.data work calls)" 3
as_user ./graft optimize subject -o optimized -- sh -c './subject return 3 && helpers/cat private' | has '^secret'

# shellcheck disable=SC2016
echo './subject return 3; folder=helpers; "$folder"/"$@"' >script
as_user "${record[@]}" sh script id -u 2>&1 | has 'warning: .*/helpers/id is set-user-ID, but gains no privilege'
{ as_user "${record[@]}" sh script cat private 2>&1 || true; } | has 'warning: .*/helpers/cat has capabilities, but'
expect_equal "$(GRAFT_NO_NAMESPACES=1 as_user "${record[@]}" sh script id -u 2>&1)" $'done\n1'
expect_equal "$(as_user "${record[@]}" ./subject return 3 2>&1)" "done"

# Root's command may change to a user who needs the privilege.
install -m 4755 subject set-id
graft record counts -o root.data -- ./set-id return 1 2>&1 | has 'warning: .*set-id is set-user-ID, but its stand-in'
expect_no_leftovers
