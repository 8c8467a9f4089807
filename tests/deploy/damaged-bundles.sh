#!/usr/bin/env bash
# A damaged bundle gets one error, and neither it nor the system changes.
. "$(dirname "$0")/../lib/bundles.sh"
set_up_bundle
mv bundle sound
build_program "$system$program" -DLATER
before=$(snapshot "$system")

# expect_refused PATTERN DAMAGE...
expect_refused() {
    local command damaged
    rm -rf bundle
    cp -a sound bundle
    "${@:2}"
    damaged=$(snapshot bundle)
    for command in status install refresh; do
        expect_error 1 "^graft: .*$1" in_system $command bundle
    done
    expect_equal "$(snapshot bundle)$(snapshot "$system")" "$damaged$before"
}
overwrite() { printf X | dd of="$1" bs=1 seek=100 conv=notrunc status=none; }
replace_by_link() { rm -r "bundle/$1" && ln -s "$PWD/sound/$1" "bundle/$1"; }
replace_by_pipe() { rm "$1" && mkfifo "$1"; }

expect_refused 'is no bundle' rm bundle/bundle.json
expect_refused 'no valid JSON' truncate -s 200 bundle/bundle.json
expect_refused 'no regular file' replace_by_pipe bundle/bundle.json
expect_refused 'version 2.*newer Graft' edit_manifest '.version = 2'
expect_refused 'twice' edit_manifest '.files += .files'
for path in relative /a/../b /a//b /; do
    expect_refused 'no valid "path"' edit_manifest ".files[1].path = \"$path\""
done
expect_refused 'no valid "profile"' edit_manifest '.files[0].profile = "../bundle.json"'
expect_refused 'no valid "sha256"' edit_manifest '.files[0].sha256 |= .[1:]'
expect_refused 'is damaged' overwrite "bundle/root$library"
expect_refused 'is damaged' truncate -s -1 "bundle/root$library"
expect_refused 'is damaged' overwrite bundle/profiles/app.profile
expect_refused 'is missing' rm "bundle/root$library"
expect_refused 'symbolic link' replace_by_link "root$app"
expect_refused 'symbolic link' replace_by_link "root$library"

rm -r bundle
cp -a sound bundle
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' sound/bundle.json; } >bundle/bundle.json
expect_equal "$(states)" "current current"

# A damaged original is not put back, and the other one is.
make_system
in_system install bundle >/dev/null
overwrite "$system/var/lib/graft/originals/$(sha256sum <"$program" | cut -c -64)"
expect_status 1 in_system uninstall bundle >/dev/null 2>err
has 'saved original.*is damaged; reinstall' err
expect_equal "$(states --root "$system")" "current+ current"

# A folder that is no bundle is never replaced by one.
mkdir mine
echo '{}' >mine/bundle.json
expect_error 1 'is no bundle' graft optimize -o mine --in "$program" -- "$program" 1
has '^\{\}$' mine/bundle.json
