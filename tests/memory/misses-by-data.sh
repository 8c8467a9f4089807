#!/usr/bin/env bash
# Each access is counted for the variable, the allocation site or the stack that it touches, with the C library traced
# and without, in a static program, and with another allocator.
. "$(dirname "$0")/../lib/data.sh"

build_data_cases cases -O2
build_data_cases static -O2 -static
objdump -d --disassemble=by_tail_call cases | has 'jmp.*malloc'

# check_allocators RECORD-OPTION... -- PROGRAM
check_allocators() {
    by_data "$@" allocators
    has reused output
    for name in malloc reuse large calloc reallocarray aligned_alloc memalign valloc posix_memalign mmap remapped \
        tail_call hidden_tail_call; do
        expect_bytes "by_$name" heap 8192 4096
    done
    expect_bytes by_resized heap $((8192 + 64)) $((4096 + 64))
    expect_true "$(of_row by_strdup .bytes_read) >= 32"
    expect_equal "$(of_row by_large '"\(.blocks) \(.bytes_allocated) \(.site.file):\(.site.line)"')" \
        "1 1048576 $here/data_cases.c:$(grep -n 'CASE(by_large' "$here/data_cases.c" | cut -d : -f 1)"
}

check_allocators -- ./cases
expect_true "$(of_row '(allocator)' .bytes_written) > 0"
check_allocators --in cases -- ./cases

# This allocator's names are only in the debug file.
objcopy --only-keep-debug static static.debug
objcopy --strip-all --add-gnu-debuglink=static.debug static
check_allocators -- ./static

build_data_cases other -O2 -Wl,--no-as-needed -l:libjemalloc.so.2
check_allocators --in other --in /usr/lib/x86_64-linux-gnu/libjemalloc.so.2 -- ./other

# A block from before the window is still known.
by_data --in cases --start-after 2000000 -- ./cases late
expect_bytes by_early heap 8192 4096
