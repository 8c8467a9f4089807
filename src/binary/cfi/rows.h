/* Runs an FDE's program and gives its unwind rows one by one. Freestanding; allocates nothing.
 *
 * A row says, for a range of code, how to compute the CFA (the caller's stack pointer) and where each of the
 * caller's registers is. Registers carry their DWARF numbers. */
#pragma once

#include "binary/cfi/record.h"

enum {
    CFI_STACK_POINTER = 7,
    CFI_RETURN_ADDRESS = 16,
    CFI_REGISTERS = 33, /* the general ones, the return address, and xmm0 to xmm15, which ms_abi code saves */
    CFI_REMEMBERED_ROWS = 6,
};

enum cfi_rule_kind {
    CFI_UNSPECIFIED,
    CFI_UNDEFINED,
    CFI_SAME_VALUE,
    CFI_AT_OFFSET,     /* saved at CFA + value */
    CFI_IS_OFFSET,     /* equal to CFA + value */
    CFI_IN_REGISTER,   /* held in register number `value` */
    CFI_AT_EXPRESSION, /* saved at the address that the expression gives */
    CFI_IS_EXPRESSION, /* equal to the expression's result */
};

/* How to recover one of the caller's registers, or the CFA. */
struct cfi_rule {
    enum cfi_rule_kind kind;
    int32_t value;             /* an offset, a register, or the expression's size */
    const uint8_t *expression; /* borrowed from the section */
};

struct cfi_row {
    /* The CFA is cfa_register + cfa_offset, unless cfa_expression has a kind other than CFI_UNSPECIFIED. */
    struct cfi_rule cfa_expression;
    uint32_t cfa_register;
    int32_t cfa_offset;
    uint32_t arguments_size; /* pushed arguments, which a landing pad expects to be gone */
    struct cfi_rule registers[CFI_REGISTERS];
};

/* An iterator over the rows of one FDE. Callers read `row`, `start`, `end` and `failed`; the rest is its own state. */
struct cfi_rows {
    struct cfi_row row; /* holds from `start` up to `end` */
    uint64_t start;
    uint64_t end;
    bool failed; /* the program is damaged, or uses what this reader does not know */

    const struct cfi_cie *cie;
    struct cursor program;
    uint64_t limit;                                 /* the end of the FDE's code */
    struct cfi_row initial;                         /* as the CIE leaves it, for DW_CFA_restore */
    struct cfi_row remembered[CFI_REMEMBERED_ROWS]; /* the stack of DW_CFA_remember_state */
    uint32_t remembered_count;
};

/* Starts before the first row. `cie` and the section's bytes must outlive the iterator. */
void cfi_rows_init(struct cfi_rows *rows, const struct cfi_cie *cie, const struct cfi_fde *fde);

/* Steps to the next row. Returns false at the end, and on failure. */
bool cfi_rows_next(struct cfi_rows *rows);

/* Steps on to the row that holds `address`. Returns false if it does not get there. */
bool cfi_rows_seek(struct cfi_rows *rows, uint64_t address);

/* The row of a function's first instruction. */
struct cfi_row cfi_entry_row(void);

/* Whether the function has no stack frame here: the stack pointer points at the return address. */
bool cfi_row_has_no_frame(const struct cfi_row *row);

/* Whether an expression reads the instruction pointer, which makes the row wrong anywhere else. */
bool cfi_row_depends_on_position(const struct cfi_row *row);

/* Corrects the row for a stack pointer that is `depth` bytes lower, as inside a probe that has pushed registers. A row
 * whose CFA is an expression, or follows another register, stays as it is. */
void cfi_row_deepen(struct cfi_row *row, int32_t depth);

bool cfi_rules_equal(const struct cfi_rule *a, const struct cfi_rule *b);
bool cfi_rows_equal(const struct cfi_row *a, const struct cfi_row *b);
