#!/usr/bin/env bash
# Links are followed as they would be in the root, so an absolute one never leads to this machine's file.
. "$(dirname "$0")/../lib/bundles.sh"
set_up_bundle

cp -a "$app" elsewhere
mkdir -p "$system$PWD/state" state
mv "$system$app" "$system$PWD/elsewhere"
ln -s "$PWD/elsewhere" "$system$app"
rm -r "${system:?}/var"
ln -s "../../../../../../..$PWD/state" "$system/var"
ln "$system$PWD/elsewhere/bin/app" outside-link
before=$(snapshot elsewhere)

in_system install bundle 2>&1 | has '1 of its hard links could not be found'
cmp "$system$PWD/elsewhere/bin/app" "bundle/root$program"
cmp outside-link "$program"
[[ -f $system$PWD/state/lib/graft/installed.json ]]
expect_equal "$(snapshot elsewhere)$(ls -A state)" "$before"
in_system uninstall bundle >/dev/null
cmp "$system$PWD/elsewhere/bin/app" "$program"

expect_error 1 'No such file' graft install bundle --root nowhere
expect_error 2 'root' graft install bundle --root ''
expect_error 1 'all of its files are missing' graft install bundle --root state
