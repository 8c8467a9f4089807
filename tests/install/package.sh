#!/usr/bin/env bash
# The package holds everything, depends on just what its binaries need, and does the main job wherever it lies.
. "$(dirname "$0")/../lib/installing.sh"

export DEBFULLNAME='A Packager' DEBEMAIL=packager@example.org
install_package
expect_equal "$(dpkg-deb --field "$package" Maintainer)" 'A Packager <packager@example.org>'
version=$(dpkg-deb --field "$package" Version)
expect_equal "$(graft --version)" "graft $version"
expect_equal "$(dpkg-deb --contents "$package" | awk '{ print $2 }' | sort -u)" root/root
expect_equal "$(ls extracted)" usr
dpkg-deb --control "$package" control
(cd extracted && md5sum --quiet --check ../control/md5sums)
for file in share/{man/man1/graft{,-optimize}.1.gz,man/man3/libgraft.3.gz,doc/graft/{copyright,docs/installing.md}} \
    share/{bash-completion/completions/graft,zsh/vendor-completions/_graft} lib/cmake/graft/graft-optimize.cmake; do
    [[ -s $prefix/$file ]] || fail "$file is missing"
done
not grep -rlF -e "$root/" -e "$build/" "$prefix"/{bin,lib,include}

binaries=("$prefix/bin/graft" "$prefix"/lib/*.so)
readelf -d "${binaries[@]}" >dynamic
not grep -E 'RPATH|RUNPATH' dynamic
sed -nE 's/.*NEEDED.*\[(.*)\]/\1/p' dynamic | sort -u | while read -r library; do
    dpkg-query --search "*/x86_64-linux-gnu/$library" | cut -d : -f 1
done | sort -u >needed
has '^libc6$' needed
dpkg-deb --field "$package" Depends | tr , '\n' | awk '{ print $1 }' | sort -u | diff needed -

run_main_job

# The stripped libraries still link, both shared and static.
cat >user.c <<'END'
#include <graft/unwind.h>
int main(void)
{
    void *frame;
    return graft_unwind(&frame, 1) != 1;
}
END
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
expect_equal "$(pkg-config --modversion graft)" "$version"
read -ra flags < <(pkg-config --cflags --libs graft)
for linkage in -pie -static; do
    gcc user.c "$linkage" "${flags[@]}" -o user
    LD_LIBRARY_PATH=$prefix/lib ./user
done
