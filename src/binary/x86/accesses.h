/* Describes an instruction's memory accesses and the registers that it changes, for the memory tracer. Every address
 * is given in terms of the registers as they are before the instruction runs. Any thread may call these functions. */
#pragma once

#include "binary/x86/decode.h"

/* One access of `size` bytes at base + (index << shift) + displacement. An absent register is X86_NO_REGISTER. */
struct x86_access {
    int64_t displacement; /* the whole address, if it is RIP-relative */
    uint16_t size;
    uint8_t base;
    uint8_t index;
    uint8_t shift;
    bool reads; /* a prefetch neither reads nor writes */
    bool writes;
    bool is_rip_relative;
    bool uses_fs; /* the FS base is added to the address */
};

/* An instruction changes a general register in one of three ways: a push or a pop moves rsp (`stack_change`); it
 * sets the register to another plus a constant (`sum_register`); or it does anything else (`changes`). */
struct x86_effects {
    struct x86_access accesses[4]; /* in the order in which they happen */
    uint8_t access_count;
    bool has_other_accesses; /* it also makes accesses that an x86_access cannot express, such as masked ones */
    bool repeats;            /* it is a string instruction with a `rep` prefix */
    bool uses_gs;            /* it addresses memory through GS, loads GS, or reads or writes its base */
    bool may_fault;          /* false only for jumps and for plain work on general registers */
    x86_state changes;       /* the registers whose new values are not described here */
    int8_t stack_change;     /* what an implicit push or pop adds to rsp */
    uint8_t sum_register;    /* becomes `sum_source` plus `sum_constant`; X86_NO_REGISTER if none does */
    uint8_t sum_source;
    int32_t sum_constant;
};

/* Returns false if no valid instruction lies whole inside `code` at `address`. */
bool x86_decode_effects(struct span code, uint64_t address, struct x86_effects *effects);

/* The instruction's mnemonic as a static string, such as "mov"; "(bad)" if there is no instruction. */
const char *x86_mnemonic(struct span code, uint64_t address);

enum {
    X86_FLAGS_REGISTER = X86_REGISTERS
};

/* The registers of every kind that an instruction reads and writes. General registers keep their own numbers.
 * X86_FLAGS_REGISTER is next, and after it come the 32 vector, 8 mask and 8 x87 registers. */
struct x86_register_use {
    uint8_t read[8];
    uint8_t written[8];
    uint8_t read_count;
    uint8_t written_count;
};

/* Both lists are empty for a `nop`, and if there is no instruction. */
struct x86_register_use x86_list_registers(struct span code, uint64_t address);
