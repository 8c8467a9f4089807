#!/usr/bin/env bash
# labels: systems long
# The example hook keeps a bundle installed through real upgrades by apt, in a Debian root without a network. Debian's
# own perl is in the bundle, for its hard link and since dpkg's scripts use it; so is a package that is built here.
. "$(dirname "$0")/../lib/bundles.sh"
((EUID == 0)) || skip "only root can make and enter a Debian root"
unshare --mount --net --pid --fork true || skip "namespaces are forbidden here"

inside() {
    unshare --mount --net --pid --fork --kill-child --mount-proc="$system/proc" \
        env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root chroot "$system" "$@" </dev/null
}

# build_package VERSION [FLAG...]: the library's file name has the version in it.
build_package() {
    rm -rf package
    mkdir -p package/{DEBIAN,usr/bin,usr/lib}
    build_library "package/usr/lib/libwork.so.$1" "${@:2}"
    ln -s "libwork.so.$1" package/usr/lib/libwork.so.1
    build_program package/usr/bin/app "${@:2}"
    printf '%s\n' 'Package: app' "Version: $1" 'Architecture: amd64' 'Maintainer: Nobody' 'Description: app' \
        >package/DEBIAN/control
    echo 'activate-noawait ldconfig' >package/DEBIAN/triggers
    dpkg-deb --root-owner-group -z1 --build package "$system/root/app-$1.deb" >/dev/null
}

upgrade_to() {
    inside apt-get install -y --allow-downgrades "/root/app-$1.deb" &>apt.log || fail "apt fails: $(cat apt.log)"
}

installed_files() {
    inside graft status /srv/fast --json | jq -r '[.files[] | select(.installed).path] | sort | join(" ")'
}

"$root/scripts/make-systems" bookworm
cp -a "$("$root/scripts/cache-folder")/systems/bookworm" "$system"
install "$build/graft" "$system/usr/local/bin"
ldd "$build/graft" | awk '$2 == "=>" { print $3 }' | xargs cp -nL -t "$system/usr/lib/x86_64-linux-gnu"
install -m 644 "$root/examples/apt/99graft" "$system/etc/apt/apt.conf.d"
install "$root/examples/apt/graft-refresh" "$system/usr/local/sbin"
mkdir -p "$system/etc/graft/bundles"
build_application
build_package 1.0
build_package 1.1 -DLATER
expected=$(package/usr/bin/app 77)

upgrade_to 1.0
inside graft optimize -o /srv/fast --in app --in libwork.so.1 --in perl -- perl -e 'system "app 1000"' &>optimize.log
inside graft install /srv/fast >/dev/null
ln -s /srv/fast "$system/etc/graft/bundles"
inside dpkg --verify app perl-base | grep -v '^missing' >changed || true
for file in bin/app lib/libwork.so.1.0 bin/perl 'bin/perl5[0-9.]*'; do has "^\?\?5\?+ +/usr/$file$" changed; done

upgrade_to 1.1
has 'libwork.so.1.1, formerly /usr/lib/libwork.so.1.0: refreshed' apt.log
expect_equal "$(installed_files)" "/usr/bin/app /usr/bin/perl /usr/lib/libwork.so.1.1"
expect_equal "$(inside app 77)" "$expected"
expect_equal "$(readlink "$system/usr/lib/libwork.so.1")" libwork.so.1.1
expect_equal "$(find "$system/var/lib/graft/originals" -type f | wc -l)" 3

# A broken bundle does not fail the upgrade, which leaves the package's own files.
cp "$system/srv/fast/bundle.json" manifest
echo broken >"$system/srv/fast/bundle.json"
upgrade_to 1.0
has 'was not refreshed' apt.log
expect_equal "$(inside dpkg --verify app)" ""
cp manifest "$system/srv/fast/bundle.json"

inside graft uninstall /srv/fast &>/dev/null
expect_equal "$(inside dpkg --verify app perl-base | grep -v '^missing' || true)" ""
expect_equal "$(stat -c %h "$system/usr/bin/perl")" 2
[[ ! -e $system/var/lib/graft ]]
