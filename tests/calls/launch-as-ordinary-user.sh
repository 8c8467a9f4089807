#!/usr/bin/env bash
. "$(dirname "$0")/../lib/stand_ins.sh"

check_launching as_user
