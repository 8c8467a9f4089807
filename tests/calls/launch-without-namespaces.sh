#!/usr/bin/env bash
. "$(dirname "$0")/../lib/launched.sh"

without_namespaces true
not without_namespaces unshare --map-root-user --mount true
check_launching without_namespaces
