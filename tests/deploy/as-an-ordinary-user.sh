#!/usr/bin/env bash
# Any user can install into a root of their own, and is told when a file would lose its owner.
. "$(dirname "$0")/../lib/bundles.sh"
. "$tests/lib/users.sh"
is_root || skip "only root can give files to other users"
set_up_bundle

expect_error 1 'permission denied; run Graft as root' as_user ./graft install bundle --root "$system"
chown -R 65534:65534 "$system" bundle
chown 0 "$system$program"
before=$(snapshot "$system")
expect_status 1 as_user ./graft install bundle --root "$system" >/dev/null 2>err
has 'owner, mode or attributes cannot be kept' err
as_user ./graft uninstall bundle --root "$system" >/dev/null
expect_equal "$(snapshot "$system")" "$before"

chown 65534 "$system$program"
build_library "$system$library" -DLATER
chown 65534:65534 "$system$library"
as_user ./graft refresh bundle --install --root "$system" >/dev/null
expect_equal "$(states --root "$system")" "current+ current+"
