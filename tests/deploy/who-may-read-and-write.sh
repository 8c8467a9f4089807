#!/usr/bin/env bash
# A bundle lets in the users that its originals do, can be copied over /, and is refused by root if others can write it.
. "$(dirname "$0")/../lib/bundles.sh"
((EUID == 0)) || skip "only root can act as other users"
as_nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }

build_application
chmod 750 "$app/bin"
(umask 077 && make_bundle bundle)
make_system
as_nobody cat bundle/bundle.json "bundle/root$library" bundle/profiles/libwork* >/dev/null
not as_nobody cat "bundle/root$program" &>/dev/null
not as_nobody cat bundle/profiles/app.profile &>/dev/null
(cd bundle/root && find . -type d) | while read -r folder; do
    [[ $folder == . ]] || expect_equal "$(stat -c '%a %u:%g' "bundle/root/$folder")" "$(stat -c '%a %u:%g' "/$folder")"
done

in_system install bundle >/dev/null
not as_nobody cat "$system/var/lib/graft/originals/$(sha256sum <"$program" | cut -c -64)" &>/dev/null
as_nobody cmp "$library" "$system/var/lib/graft/originals/$(sha256sum <"$library" | cut -c -64)"
in_system uninstall bundle >/dev/null

before=$(snapshot "$system")
for part in . bundle.json profiles/app.profile "root$app/lib" "root$library"; do
    for change in 'chmod o+w' 'chmod g+w' 'chown 65534'; do
        rm -rf open
        cp -a bundle open
        $change "open/$part"
        expect_error 1 'other users can write' in_system install open
    done
done
expect_error 1 'other users can write' in_system refresh open
expect_equal "$(snapshot "$system")" "$before"

# The user behind sudo is trusted, and still owns the bundle after root has refreshed it.
chown -R 65534 open
chmod 700 open
build_library "$system$library" -DLATER
SUDO_UID=65534 in_system refresh open --install | has refreshed
expect_equal "$(find open -not -uid 65534)$(stat -c %a open)" 700

# A copy over / is installed, but has no saved originals.
make_system
cp -a bundle/root/. "$system"
expect_equal "$(states --root "$system")" "current+ current+"
in_system install bundle >/dev/null
expect_error 1 'no original was saved' in_system uninstall bundle
