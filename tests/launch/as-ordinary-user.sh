#!/usr/bin/env bash
. "$(dirname "$0")/../lib/stand_ins.sh"

as_user unshare --map-root-user --mount true || skip "user namespaces are forbidden here"
check_standing_in mounts as_user
