#!/usr/bin/env bash
# labels: real
# Debian's usual gcc, with each linker, and with its flags for hardening and code models.
. "$(dirname "$0")/../lib/toolchain.sh"

cc=gcc cxx=g++
check_build '-fuse-ld=gold -Wl,--icf=all -ffunction-sections' 'gold-version'
check_build '-fuse-ld=mold -Os -fcf-protection' 'mold [0-9]'
is_whole_matrix || exit 0

check_build '-O3 -flto -fno-plt -Wl,-z,now' 'BIND_NOW' 'libstdc|libgcc_s'
check_build '-O0 -static -fstack-protector-all -fstack-clash-protection' 'orq +.0x0,0xff8\(%rsp\)'
check_build '-fuse-ld=lld -static-pie -Wl,-z,separate-loadable-segments' 'Linker: .*LLD'
check_build '-mcmodel=large -fPIC' 'movabs .*,%r11'
check_build '-mcmodel=large -fno-pie -no-pie -fuse-ld=gold' 'movabs .0x4'
check_build '-mcmodel=medium -mlarge-data-threshold=16 -fno-pie -no-pie' '\.lbss'
check_build '-mindirect-branch=thunk -mfunction-return=thunk' '__x86_return_thunk'
check_build '-mindirect-branch=thunk-inline -mfunction-return=thunk-inline' 'lfence'
check_build '-mharden-sls=all -fzero-call-used-regs=all -fharden-compares -fharden-conditional-branches' 'int3'
check_build '-fpatchable-function-entry=7,2 -Wl,-z,noseparate-code,-z,pack-relative-relocs' '\.relr\.dyn'
check_build '-fexceptions -fnon-call-exceptions -fcf-protection -Wl,-z,ibtplt -mcall-ms2sysv-xlogues' '\.plt\.sec'
check_build '-finstrument-functions -mforce-indirect-call -mstackrealign' '__cyg_profile_func_enter'
check_build '-fsplit-stack -fuse-ld=gold' '__morestack'
check_build '-pg -mfentry -mrecord-mcount -fno-pie -no-pie' '__mcount_loc'

# C needs no unwind tables. Without symbols too, only calls lead to its functions.
cxx=
check_build '-fno-asynchronous-unwind-tables -fno-pie -no-pie' '\.eh_frame +PROGBITS +[0-9a-f]+ [0-9a-f]+ 0000'
