#!/usr/bin/env bash
# An ordinary user's command gets the bundle by mounts, quietly, and keeps its IDs.
. "$(dirname "$0")/../lib/running.sh"

as_user unshare --map-root-user --mount true || skip "user namespaces are forbidden here"
check_running as_user
as_user ./graft run fast -- env -i app/bin/pie | has ^optimized
