#!/usr/bin/env bash
# labels: real long
# Both of Debian's D compilers. Each has a personality routine of its own.
. "$(dirname "$0")/../lib/toolchain.sh"

if is_chosen ldc; then
    ldc2 -O2 "$tours/tour.d" -od=. -of="$subjects/subject"
    check_program ldc 'libdruntime|libphobos'
fi
if is_chosen gdc; then
    gdc -O2 -shared-libphobos "$tours/tour.d" -o "$subjects/subject"
    check_program gdc libgphobos
fi
