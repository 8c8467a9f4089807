#!/usr/bin/env bash
# Proving the base of a table at each of a function's dispatches takes work in proportion to their number.
# labels: slow long
. "$(dirname "$0")/../lib/growth.sh"

work_for() {
    build_main switches <<END
        lea base(%rip), %rsi
        .section .rodata
base:   .text
        .rept $1
        and \$1, %edi
        movslq 3f - base(%rsi, %rdi, 4), %rax
        add %rsi, %rax
        jmp *%rax
1:      inc %edi
2:      inc %edi
        .section .rodata
3:      .long 1b - base, 2b - base
        .text
        .endr
        xor %eax, %eax
        ret
END
    work_of instrument counts switches -o counting
    ./counting
}

expect_true "$(work_for 2000) < 6 * $(work_for 500)"
