#!/usr/bin/env bash
# labels: systems long
. "$(dirname "$0")/../lib/debian_root.sh"

check_system trixie
