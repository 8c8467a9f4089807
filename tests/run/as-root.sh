#!/usr/bin/env bash
# Root's command gets the bundle by read-only mounts, which stay private while the host's mounts still arrive.
. "$(dirname "$0")/../lib/running.sh"

is_root || skip "this needs root"
need_private_mounts
check_running env
./graft run fast -- env -i setpriv --reuid=65534 --regid=65534 --clear-groups app/bin/pie | has ^optimized
not ./graft run fast -- sh -c 'echo >>app/bin/pie' 2>err
has 'Read-only' err

mount --make-rshared /
mkdir later inner
mkfifo started mounted
./graft run fast -- sh -c 'mount -t tmpfs inner inner; echo >started; cat mounted; cat later/file' >out &
cat started
not grep -q "$scratch" /proc/self/mountinfo
mount -t tmpfs later later
echo arrived >later/file
: >mounted
wait $!
umount later
expect_equal "$(<out)" arrived
