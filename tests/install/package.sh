#!/usr/bin/env bash
# labels: real long
# The packages hold everything, depend on just what their binaries need, satisfy lintian, and work wherever they lie.
. "$(dirname "$0")/../lib/installing.sh"

export DEBFULLNAME='Test packagers' DEBEMAIL=packagers@example.org
install_package
run_main_job
version=$(graft --version | cut -d ' ' -f 2)
libraries=$prefix/lib/x86_64-linux-gnu

expect_equal "$(printf '%s\n' *.deb | cut -d _ -f 1 | xargs)" 'graft libgraft-dev libgraft-symbolize0 libgraft0'
lintian --fail-on error,warning ./*.deb

# expect_dependencies PACKAGE_FILE BINARY: apart from Graft's own, it depends on the packages of the binary's libraries.
expect_dependencies() {
    readelf -d "$2" >dynamic
    not grep -E 'RPATH|RUNPATH' dynamic
    sed -nE 's/.*NEEDED.*\[(.*)\]/\1/p' dynamic | while read -r library; do
        dpkg-query --search "*/x86_64-linux-gnu/$library" | cut -d : -f 1
    done | sort -u >needed
    has '^libc6$' needed
    dpkg-deb --field "$1" Depends | tr , '\n' | awk '$1 !~ /graft/ { print $1 }' | sort -u | diff needed -
}

for package in *.deb; do
    expect_equal "$(dpkg-deb --field "$package" Maintainer)" "$DEBFULLNAME <$DEBEMAIL>"
    dpkg-deb --field "$package" Version | has "^$version-[0-9]+$"
    expect_equal "$(dpkg-deb --contents "$package" | awk '{ print $2 }' | sort -u)" root/root
    dpkg-deb --extract "$package" extracted
    dpkg-deb --control "$package" "control-${package%%_*}"
    (cd extracted && md5sum --quiet --check "../control-${package%%_*}/md5sums")
done
expect_equal "$(ls extracted)" usr
for file in "$prefix"/share/{man/man1/graft{,-optimize}.1.gz,man/man3/libgraft.3.gz} \
    "$prefix"/share/{doc/graft/{copyright,docs/installing.md},bash-completion/completions/graft} \
    "$prefix/share/zsh/vendor-completions/_graft" "$libraries/cmake/graft/graft-optimize.cmake" \
    control-libgraft{,-symbolize}0/{shlibs,symbols,triggers}; do
    [[ -s $file ]] || fail "$file is missing"
done
not grep -rlF -e "$root/" -e "$build/" "$prefix"/{bin,lib,include}

expect_dependencies graft_*.deb "$prefix/bin/graft"
expect_dependencies libgraft0_*.deb "$libraries/libgraft.so"
expect_dependencies libgraft-symbolize0_*.deb "$libraries/libgraft-symbolize.so"

# The stripped libraries still link, both shared and static.
cat >user.c <<'END'
#include <graft/unwind.h>
int main(void)
{
    void *frame;
    return graft_unwind(&frame, 1) != 1;
}
END
export PKG_CONFIG_PATH=$libraries/pkgconfig
expect_equal "$(pkg-config --modversion graft)" "$version"
read -ra flags < <(pkg-config --cflags --libs graft)
for linkage in -pie -static; do
    gcc user.c "$linkage" "${flags[@]}" -o user
    LD_LIBRARY_PATH=$libraries ./user
done

# CMake finds the libraries without the program's package, and finds the program when that is there too.
for package in libgraft*.deb; do dpkg-deb --extract "$package" libraries-only; done
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(graft REQUIRED)
add_executable(user user.c)
target_link_libraries(user graft::unwind)
if(COMMAND graft_optimize)
    graft_optimize(user OUTPUT optimized COMMAND user)
endif()
END
for tree in libraries-only extracted; do
    cmake -S . -B "out-$tree" -G Ninja -DCMAKE_PREFIX_PATH="$PWD/$tree/usr" >/dev/null
    cmake --build "out-$tree" >/dev/null
    "out-$tree/user"
done
is_rewritten out-extracted/optimized
