#!/usr/bin/env bash
# labels: real long
# Nim compiles to C. One collector scans the stack and throws with longjmp; the other counts references.
. "$(dirname "$0")/../lib/toolchain.sh"

for collector in refc orc; do
    nim compile --hints:off -d:release --threads:on --mm:$collector --nimcache:$collector -o:"$subjects/subject" "$tours/tour.nim"
    check_program "Nim, $collector"
done
