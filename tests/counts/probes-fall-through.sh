#!/usr/bin/env bash
# Neither an open gate nor the counter of a loop's back edge costs a taken jump.
. "$(dirname "$0")/../lib/harness.sh"

cat >loop.s <<'END'
        .globl main
        .type main, @function
main:   .cfi_startproc
        mov $1000, %ecx
1:      dec %ecx
        jnz 1b
        xor %eax, %eax
        ret
        .cfi_endproc
        .size main, . - main
        .section .note.GNU-stack, "", @progbits
END
gcc loop.s -o loop
graft instrument counts loop -o counting
objdump -d --no-show-raw-insn -j .graft.text counting >listing
expect_equal "$(grep -A2 '<main.gate>:' listing | awk 'NR > 1 { print $2 }' | xargs)" 'cmpb je'
sed -n '/<main>:/,/ret/p' listing | grep -B1 'dec ' | has incq
./counting
expect_equal "$(graft report graft.data --json | jq '.functions[] | select(.name == "main") | .instructions')" 2003
