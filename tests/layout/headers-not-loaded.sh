#!/usr/bin/env bash
# With -N, -n or a plain linker script, no segment holds the program headers.
. "$(dirname "$0")/../lib/layout.sh"

echo 'SECTIONS { . = 0x300000; .text : { *(.text*) } . = ALIGN(4096); .data : { *(.data) } }' >script.ld
for mode in static static-pie; do
    for flag in -N -n -T,script.ld; do
        echo "$mode $flag"
        link_subject "$mode" "$here/bare_start.c" -nostdlib "-Wl,-e,start,--no-warn-rwx-segments,$flag"
        loads original/subject | not grep '^0x0* '
        check_layout
    done
done

link_subject shared -x c - -nostdlib -Wl,-N,--no-warn-rwx-segments <<<'int main(void) { return 0; }'
loads original/subject | not grep '^0x0* '
check_layout
