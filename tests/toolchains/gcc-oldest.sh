#!/usr/bin/env bash
# labels: real long
# gcc 7 with the linkers of its day, and the oldest gcc of Debian 12.
. "$(dirname "$0")/../lib/toolchain.sh"

need_tools gcc-oldest
prefix=$tools/gcc-oldest/bin/x86_64-conda_cos6-linux-gnu
cc=$prefix-gcc cxx="$prefix-g++ -Wl,--enable-new-dtags"
check_build '-fno-pie -no-pie' 'GCC: .* 7\.3'
check_build '-O3 -fuse-ld=gold -static-libstdc++ -static-libgcc -fstack-protector-strong' 'gold-version'
check_build '-Os -mcmodel=large -fPIC -pie' 'movabs .*,%r11'

cc=gcc-11 cxx=g++-11
check_build '-O1 -static-pie -fcf-protection' 'GCC: .* 11\.'
