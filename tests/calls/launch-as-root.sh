#!/usr/bin/env bash
. "$(dirname "$0")/../lib/launched.sh"

is_root || skip "needs root"
check_launching env
