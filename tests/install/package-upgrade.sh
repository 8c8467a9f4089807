#!/usr/bin/env bash
# labels: real long
# Version 0.1.0 was one package. Upgrading from it keeps the program, the libraries and the headers.
. "$(dirname "$0")/../lib/installing.sh"

"$root/scripts/package" "$build" . >/dev/null

# dpkg works on ./system, which has a database of its own. No package here has a maintainer script.
mkdir -p system/var/lib/dpkg
scratch_dpkg() {
    PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/system" --log="$PWD/dpkg.log" --force-not-root --path-include='*' "$@"
}

# install_made_up NAME VERSION [FIELD]: installs the files in ./NAME as a package.
install_made_up() {
    install -d "$1/DEBIAN"
    printf '%s\n' "Package: $1" "Version: $2" 'Architecture: amd64' 'Maintainer: Tests <tests@example.org>' \
        'Description: made up for a test' "${@:3}" >"$1/DEBIAN/control"
    dpkg-deb --root-owner-group -Znone --build "$1" "$1.made-up" >/dev/null
    scratch_dpkg --install "$1.made-up" >/dev/null
}

# One empty package stands for libc and the other libraries, so that dpkg can check the dependencies.
others=$(for package in *.deb; do dpkg-deb --field "$package" Depends; done | tr , '\n' |
    awk '$1 !~ /graft/ { print $1 " (= 9:9)" }' | sort -u | paste -s -d ,)
install_made_up others 1 "Provides: $others"

# The old package is imitated by empty files at its paths: one of each kind.
old_files=(bin/graft include/graft/{unwind,symbolize}.h lib/libgraft{.a,.so,.so.0,-symbolize.so,-symbolize.so.0}
    lib/pkgconfig/graft{,-symbolize}.pc lib/cmake/graft/graft-{config,optimize,targets}.cmake
    share/man/man{1/graft.1,3/libgraft.3}.gz share/doc/graft/{LICENSE,README.md,copyright,docs/library.md}
    share/{bash-completion/completions/graft,zsh/vendor-completions/_graft})
for file in "${old_files[@]}"; do install -D -m 644 /dev/null "graft/usr/$file"; done

expect_upgraded() {
    local file
    expect_equal "$(scratch_dpkg --list '*graft*' | grep -c '^ii .*-[0-9]')" 4
    for file in "${old_files[@]}"; do
        [[ -s system/usr/${file/#lib/lib/x86_64-linux-gnu} ]] || fail "the upgrade loses $file"
    done
    expect_equal "$(ls system/usr/lib)" x86_64-linux-gnu
    system/usr/bin/graft --version | has '^graft '
    scratch_dpkg --purge graft libgraft-dev libgraft0 libgraft-symbolize0 >/dev/null
    not test -e system/usr
}

install_made_up graft 0.1.0
dpkg --compare-versions "$(dpkg-deb --field graft_*.deb Version)" gt 0.1.0
scratch_dpkg --install graft_*.deb libgraft*.deb >/dev/null
expect_upgraded

# Unpacked first, the new packages take files over from the old one.
install_made_up graft 0.1.0
scratch_dpkg --auto-deconfigure --install libgraft*.deb graft_*.deb >/dev/null
expect_upgraded

# The program's package alone would drop the libraries, so its dependencies do not allow that.
install_made_up graft 0.1.0
not scratch_dpkg --install graft_*.deb &>refusal
has 'graft depends on libgraft-dev' refusal
