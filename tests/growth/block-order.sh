#!/usr/bin/env bash
# Ordering the blocks of one function takes work in proportion to their number.
# labels: slow long
. "$(dirname "$0")/../lib/growth.sh"

work_for() {
    build_main branches <<END
        mov \$40, %esi
        mov \$1, %edx
top:    .rept $1
        imul \$1103515245, %edx, %edx
        add \$12345, %edx
        test \$0x30000, %edx
        jz 1f
        add \$7, %rax
1:
        .endr
        dec %esi
        jnz top
        xor %eax, %eax
        ret
END
    fast_graft record counts -- ./branches
    work_of optimize branches -o fast --profile graft.data
    ./fast
}

expect_true "$(work_for 10000) < 6 * $(work_for 2500)"
