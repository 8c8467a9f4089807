/* What an instruction does to memory, in terms of the registers before it. */
#pragma once

#include "binary/x86/decode.h"

struct x86_access {
    int64_t displacement; /* the whole address, if it is RIP-relative */
    uint16_t size;
    uint8_t base;
    uint8_t index;
    uint8_t shift;
    bool reads; /* a prefetch neither reads nor writes */
    bool writes;
    bool is_rip_relative;
    bool uses_fs;
};

struct x86_effects {
    struct x86_access accesses[4]; /* in the order in which they happen */
    uint8_t access_count;
    bool has_other_accesses; /* which depend on a mask, a vector, or more than the sum above */
    bool repeats;            /* under a `rep` prefix */
    bool uses_gs;
    x86_state changes; /* registers, other than in these two ways: */
    int8_t stack_change;
    uint8_t sum_register; /* becomes `sum_source` plus `sum_constant`; or X86_NO_REGISTER */
    uint8_t sum_source;
    int32_t sum_constant;
};

bool x86_decode_effects(struct span code, uint64_t address, struct x86_effects *effects);

/* Such as "mov"; "(bad)" if there is no instruction. */
const char *x86_mnemonic(struct span code, uint64_t address);

enum {
    X86_FLAGS_REGISTER = X86_REGISTERS
};

/* The general registers by their own numbers, then the flags, then the vector, mask and x87 registers. */
struct x86_register_use {
    uint8_t read[8];
    uint8_t written[8];
    uint8_t read_count;
    uint8_t written_count;
};

struct x86_register_use x86_list_registers(struct span code, uint64_t address);
