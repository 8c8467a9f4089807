#!/usr/bin/env bash
. "$(dirname "$0")/../lib/launched.sh"

check_launching as_user
