#!/usr/bin/env bash
. "$(dirname "$0")/../lib/stand_ins.sh"

is_root || skip "needs root"
check_launching env
