#!/usr/bin/env bash
. "$(dirname "$0")/../lib/stand_ins.sh"

without_namespaces true
not without_namespaces unshare --map-root-user --mount true
check_launching without_namespaces
