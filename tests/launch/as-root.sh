#!/usr/bin/env bash
. "$(dirname "$0")/../lib/stand_ins.sh"

is_root || skip "needs root"
unshare --mount true || skip "mount namespaces are forbidden here"
check_standing_in mounts

# A server may change to another user, and is still trained.
graft optimize app/bin/static -o optimized -- setpriv --reuid=65534 --regid=65534 --clear-groups links/static |
    has '^Wrote optimized'

# Where mounts are shared, as under systemd, the stand-in still does not get out.
# shellcheck disable=SC2016
unshare --mount sh -ec 'mount --make-rshared /
    ./graft record counts --in app/bin/static -- sh -c "links/static && grep -c app/bin /proc/self/mountinfo \
        /proc/$$/mountinfo"' | tail -n 2 | cut -d: -f2 | paste -s | has $'^1\t0$'
