/* A restartable sequence for `asm goto`. It needs the operands below and a label `aborted`, and overwrites rax. */
#pragma once

#include <sys/rseq.h>

/* The body starts at the label 1. */
#define SEQUENCE(body)                                                                                                 \
    ".pushsection __rseq_cs, \"aw\"\n"                                                                                 \
    ".balign 32\n"                                                                                                     \
    "3: .long 0, 0\n"                                                                                                  \
    ".quad 1f, 2f - 1f, 4f\n"                                                                                          \
    ".popsection\n"                                                                                                    \
    "lea 3b(%%rip), %%rax\n"                                                                                           \
    "mov %%rax, %[descriptor]\n"                                                                                       \
    "1: " body "\n"                                                                                                    \
    "2: .pushsection __rseq_failure, \"ax\"\n"                                                                         \
    ".byte 0x0f, 0xb9, 0x3d\n"                                                                                         \
    ".long %c[signature]\n"                                                                                            \
    "4: jmp %l[aborted]\n"                                                                                             \
    ".popsection"

#define SEQUENCE_OPERANDS [descriptor] "m"(sequence_area()->rseq_cs), [signature] "i"(RSEQ_SIG)

static inline struct rseq *sequence_area(void)
{
    return (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
}
