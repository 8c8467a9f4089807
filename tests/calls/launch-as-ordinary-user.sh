#!/usr/bin/env bash
. "$(dirname "$0")/../launched.sh"

check_launching as_user
