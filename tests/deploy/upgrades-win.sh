#!/usr/bin/env bash
# Neither an optimized old build nor an old original is ever put over an upgraded file.
. "$(dirname "$0")/../lib/bundles.sh"
set_up_bundle

in_system install bundle >/dev/null
build_library later -DLATER
cp later "$system$library.new"
mv "$system$library.new" "$system$library"
expect_equal "$(states --root "$system")" "current+ stale"
expect_error 1 'is stale.*graft refresh --install' in_system install bundle
cmp later "$system$library"
expect_equal "$(find "$system/var/lib/graft/originals" -type f | wc -l)" 1
in_system uninstall bundle &>/dev/null
cmp later "$system$library"
cmp "$program" "$system$program"
expect_equal "$(ls -A "$system/var/lib")" ""

# Here the upgrade comes at the last moment: Graft has checked the file, and is about to rename its own over it.
gcc -O2 -D_GNU_SOURCE -shared -fPIC "$here/upgrade_before_rename.c" -o upgrader.so
for command in install uninstall; do
    make_system
    [[ $command == install ]] || in_system install bundle >/dev/null
    cp later upgrade
    UPGRADE=$PWD/upgrade UPGRADED=${library##*/} LD_PRELOAD=./upgrader.so \
        expect_status 1 "$build/graft" $command bundle --root "$system" >/dev/null 2>err
    has 'was replaced by another program' err
    cmp later "$system$library"
done
