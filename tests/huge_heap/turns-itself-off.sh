#!/usr/bin/env bash
# Under a limit, another allocator or a sandbox, or without huge pages, the program runs as if it had no hooks.
. "$(dirname "$0")/../lib/huge_heap.sh"

build_uses
for option in -v -d; do
    (ulimit $option 4000000 && expect_not_huge ./huge heap arenas block)
done
./plain heap limit >/dev/null
./huge heap limit >/dev/null

expect_not_huge ./huge sandbox heap arenas block
expect_not_huge ./plain sandbox exec ./huge heap arenas block

strace -f -o calls.txt -e trace=madvise ./plain no_huge_pages exec ./huge heap arenas block >/dev/null
not grep -q HUGEPAGE calls.txt

gcc -shared -fPIC -x c - -o allocator.so <<<'void *__libc_malloc(long); void *malloc(long n) { return __libc_malloc(n); }'
LD_PRELOAD=$PWD/allocator.so expect_not_huge ./huge heap arenas block

gcc -O2 -D_GNU_SOURCE -static "$here/uses.c" -o static
graft optimize static -o huge-static --shuffle 1 --huge-heap 2>&1 | has 'gets no --huge-heap, since it is not linked'
expect_not_huge ./huge-static heap
