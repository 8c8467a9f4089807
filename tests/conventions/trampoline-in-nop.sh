#!/usr/bin/env bash
# A trampoline inside another function's nop must not hide the rest of that function from the unwinder.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >crowded.S <<'END'
#include "functions.inc"
.macro wall name
packed_function \name
    .fill 140, 1, 0xf8 /* clc */
    ret
end \name
.endm

    .globl tiny, host
wall first_wall
packed_function tiny
    mov %edi, %eax
    ret
end tiny
/* Only the second nop has the frame that `tiny` has. */
packed_function host
    save %rbx
    .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
    restore %rbx
    .byte 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0
    save %rbx
    call raise_it
    restore %rbx
    ret
end host
wall second_wall
END
cat >main.cc <<'END'
#include <cstdio>
extern "C" int tiny(int), host();
extern "C" void raise_it() { throw 4; }
int (*volatile pointer)(int) = tiny;
int main(int, char **words)
{
    try {
        return words[1][0] == 'r' ? host() : pointer(0);
    } catch (int number) {
        std::printf("%d\n", pointer(number));
    }
}
END
g++ -O2 -I"$programs" main.cc crowded.S -o subject
expect_rewrites_alike ./subject
host=$(nm subject | awk '$3 == "host" { print "0x" $1 }')
objdump -d -j .text optimized | has "jmp +[0-9a-f]+ <host\+0xd>"
readelf --debug-dump=frames optimized | not grep "pc=0*$(printf %x $((host + 13)))\."
