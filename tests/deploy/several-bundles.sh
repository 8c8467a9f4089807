#!/usr/bin/env bash
# Two bundles may name one file, and any number of Grafts may run at once. There is always one true original.
. "$(dirname "$0")/../lib/bundles.sh"
set_up_bundle
make_bundle other --disable-pass block-order --disable-pass plt-bypass
not cmp -s "bundle/root$library" "other/root$library"
before=$(snapshot "$system")

in_system install bundle >/dev/null
in_system install other 2>&1 | has 'was installed from .*/bundle'
expect_equal "$(states --root "$system")" "current current"
in_system uninstall bundle 2>&1 | has 'stays, since it was installed from .*/other'
cmp "$system$library" "other/root$library"
in_system uninstall other >/dev/null
expect_equal "$(snapshot "$system")" "$before"

workers=()
for name in bundle other bundle other; do
    for _ in {1..5}; do
        fast_graft install $name --root "$system"
        fast_graft uninstall $name --root "$system"
    done &>>log &
    workers+=($!)
done
for worker in "${workers[@]}"; do wait "$worker" || fail "$(grep graft: log)"; done
expect_equal "$(snapshot "$system")" "$before"

# The originals come back even if the bundle has been made anew, moved or removed.
for change in 'make_bundle bundle --max-functions 1' 'mv bundle moved' 'rm -r bundle'; do
    rm -rf bundle moved
    cp -a other bundle
    in_system install bundle >/dev/null
    $change
    in_system uninstall "$([[ -e moved ]] && echo moved || echo bundle)" >/dev/null
    expect_equal "$(snapshot "$system")" "$before"
done

# A file that has left the bundle gets its original back at the next install.
cp -a other bundle
in_system install bundle >/dev/null
fast_graft optimize -o bundle --in "$library" -- "$program" 1000 &>/dev/null
in_system install bundle | has "$program: the original is back"
cmp "$system$program" "$program"
cmp "$system$library" "bundle/root$library"
