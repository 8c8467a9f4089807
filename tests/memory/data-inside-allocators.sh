#!/usr/bin/env bash
# labels: long real
# Blocks go to their sites when the allocator itself is traced: libc's, a static program's, and jemalloc.
. "$(dirname "$0")/../lib/data.sh"

build_data_cases cases -O2
build_data_cases static -O2 -static
check_allocators -- ./cases
expect_true "$(of_row '(allocator)' .bytes_written) > 0"
for name in handover phases; do
    by_data -- ./cases $name
    "check_$name"
done

# This allocator's names are only in the debug file.
objcopy --only-keep-debug static static.debug
objcopy --strip-all --add-gnu-debuglink=static.debug static
check_allocators -- ./static

build_data_cases other -O2 -Wl,--no-as-needed -l:libjemalloc.so.2
check_allocators --in other --in /usr/lib/x86_64-linux-gnu/libjemalloc.so.2 -- ./other
