#!/usr/bin/env bash
# labels: real long
# The newest gcc, with the newest bfd and mold, and with its own libraries.
. "$(dirname "$0")/../lib/toolchain.sh"

need_tools gcc-newest
prefix=$tools/gcc-newest/bin/x86_64-conda-linux-gnu
cc=$prefix-gcc cxx="$prefix-g++ -Wl,--enable-new-dtags"
PATH=$tools/gcc-newest/bin:$PATH
check_build '-O3 -fhardened' 'GCC: .* 16\.' 'libstdc|libgcc_s'
check_build '-Wl,--rosegment,-z,separate-code -fPIE -pie -w -fharden-control-flow-redundancy -fstrub=all' '__strub_|__hardcfr'
check_build '-Wl,-z,mark-plt -Wa,--gsframe -Oz' '\.sframe'
check_build '-fuse-ld=mold -fno-link-libatomic -Wl,-z,rewrite-endbr -fcf-protection -ffunction-sections -static-libstdc++' 'mold 2'
check_build '-fuse-ld=mold -fno-link-libatomic -mcmodel=large -fPIC -mtls-dialect=gnu2 -Wl,-z,now' 'movabs .*,%r11'
