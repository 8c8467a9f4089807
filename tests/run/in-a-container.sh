#!/usr/bin/env bash
# As process 1 of a container that has no capabilities, no namespaces and no writable folder, Graft becomes the command.
. "$(dirname "$0")/../lib/running.sh"

is_root || skip "this needs root"
unshare --mount --pid --fork true || skip "namespaces are forbidden here"
bundle_witness
without_namespaces true

# shellcheck disable=SC2016
in_container() {
    unshare --mount --pid --fork --mount-proc sh -ec '
        for folder in $(findmnt -rno TARGET | grep -v ^/proc | sort -u); do
            mount -o remount,bind,ro "$folder" 2>/dev/null || true # a mount may be hidden by another
        done
        exec setpriv --bounding-set -all ./no-namespaces "$@"' - "$@"
}
not in_container touch /tmp/file ./file 2>/dev/null
# shellcheck disable=SC2016
expect_quietly "1"$'\n'"optimized $PWD/app/witness" in_container "$build/graft" run fast -- sh -c 'echo $$; app/witness'
