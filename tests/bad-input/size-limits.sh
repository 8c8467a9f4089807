#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

# The large files here are holes, which take no space.
cp program huge
truncate -s $((2 ** 32 + 1)) huge
expect_file_refused huge 'limit of 4 GiB'

echo '__attribute__((section(".far"))) void far(void) {}' >far.c
gcc program.c far.c -Wl,--section-start=.far=0x50000000 -o wide-code
./wide-code
expect_file_refused wide-code 'limit of 1 GiB'

echo 'char array[3UL << 30];' >array.c
gcc -mcmodel=medium program.c array.c -o wide-data
expect_file_refused wide-data '2 GiB.*make its static data smaller'

# From 65,280 sections on, the ELF header no longer holds their number.
for count in 33000 66000; do
    seq -f '.section .extra%g; .byte 0' "$count" >sections.s
    gcc -fuse-ld=lld -Wa,--noexecstack program.c sections.s -o many-sections
    expect_file_refused many-sections "more sections than Graft's limit"
done
