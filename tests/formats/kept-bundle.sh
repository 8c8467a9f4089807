#!/usr/bin/env bash
# A bundle of format version 1 still installs and refreshes, and what its Graft installed can still be uninstalled. The
# archive holds the bundle of tests/lib/bundles.sh's application, made in /opt; a system in which that bundle is
# installed; and the next release of the library.
. "$(dirname "$0")/../lib/harness.sh"

tar -xf "$here/bundle-1.txz" --no-same-owner
library=/opt/lib/libwork.so.1.0

# files_after COMMAND...: prints the state of each file, and whether it is installed.
files_after() {
    graft "$@" bundle --root system --json | jq -c '[.files[] | .state, .installed]'
}

expect_equal "$(files_after status)" '["current",true,"current",true]'
expect_equal "$(files_after uninstall)" '["current",false,"current",false]'
jq -r '.files[] | "\(.sha256)  system\(.path)"' bundle/bundle.json | sha256sum --check --quiet
expect_equal "$(files_after install)" '["current",true,"current",true]'
cmp "system$library" "bundle/root$library"

cp --remove-destination later.so "system$library"
expect_equal "$(files_after refresh --install)" '["current",true,"current",true]'
expect_equal "$(jq -c .options bundle/bundle.json)" '["--disable-pass=inlining"]'
expect_equal "$(system/opt/bin/app 77)" "$(graft uninstall bundle --root system >/dev/null && system/opt/bin/app 77)"
