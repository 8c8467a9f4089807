#!/usr/bin/env bash
# libgraft.a works in every kind of program, also in one that has no search table.
. "$(dirname "$0")/../lib/libgraft.sh"

for kind in -static -static-pie -pie -no-pie; do
    "${compile[@]}" "$kind" "$here/unwind_each_step.c" "$build/libgraft.a" -o "steps$kind" 2>warnings
    "./steps$kind" realigned vdso vfork malloc
done
"${compile[@]}" -static -Wl,--eh-frame-hdr "$here/unwind_signals.c" "$build/libgraft.a" -o with-table
./with-table
readelf -lW steps-static >segments
not grep -q GNU_EH_FRAME segments

"${compile[@]}" -static -s "$here/unwind_signals.c" "$build/libgraft.a" -o signals
./signals
fast_graft optimize signals -o shuffled --shuffle 1
./shuffled
