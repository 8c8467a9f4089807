#!/usr/bin/env bash
# labels: systems long
. "$(dirname "$0")/../system.sh"

check_system trixie
