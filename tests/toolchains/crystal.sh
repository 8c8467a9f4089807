#!/usr/bin/env bash
# labels: real long
# Crystal has a personality routine of its own, switches stacks, and uses Boehm's collector.
. "$(dirname "$0")/../lib/toolchain.sh"

CRYSTAL_CACHE_DIR=$scratch/cache crystal build --release --no-debug -D preview_mt "$tours/tour.cr" -o "$subjects/subject"
check_program Crystal 'libgc\.'
