#!/usr/bin/env bash
# On first bytes, in the PLT, the vDSO, vfork, malloc, dlopen and realigned frames, the stack is libgcc's.
. "$(dirname "$0")/../lib/libgraft.sh"

gcc -O2 -shared -fPIC "$programs/unwind_plugin.c" -o plugin.so
with_libgraft unwind_each_step -Wl,-z,lazy
readelf --debug-dump=frames unwind_each_step | has 'def_cfa_expression.*rbp.*deref'
./unwind_each_step realigned plt vdso vfork malloc dlopen expression

fast_graft optimize unwind_each_step -o shuffled --shuffle 1
./shuffled plt vdso vfork malloc
