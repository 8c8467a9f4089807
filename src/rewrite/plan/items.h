/* The items that the blocks of a copy are made of. An item is either original instructions, or one sequence that
 * Graft inserts. Direct jumps and branches are no items: they are a block's exit (see function.h).
 *
 * An item's kind decides which member of its union is valid. The table in items.c says that for each kind, along with
 * all else that passes need to know about it, so the order of the kinds means nothing.
 *
 * To add a kind, give it a row in that table and encode it in rewrite/emit/lower.c. The listings below leave out how a
 * sequence steps over the red zone or borrows a register; binary/x86/sequences.c has them in full. */
#pragma once

#include "binary/x86/sequences.h"

enum item_kind {
    /* Original instructions. */
    ITEM_COPY,       /* any number of whole instructions, unchanged */
    ITEM_RELATIVE,   /* one instruction with a RIP-relative field, adjusted to mean the same address */
    ITEM_CALL,       /* a direct call, adjusted to go to the callee's copy if it has one */
    ITEM_TABLE_LOAD, /* the load from a jump table, adjusted to read the table's clone */

    /* Registers, and the checks before a cloned jump table. */
    ITEM_SET_ADDRESS,     /* lea value(%rip), %reg */
    ITEM_SET_INTEGER,     /* mov $value, %reg */
    ITEM_COMPARE_ADDRESS, /* lea value(%rip), %scratch; cmp %scratch, %reg */
    ITEM_COMPARE_INTEGER, /* cmp $value, %reg */
    ITEM_COMPARE_BASE,    /* tests a dispatch's base register against its table's first, relocated entry */
    ITEM_SAVE_FLAGS,      /* push %rax; lahf; seto %al; push %rax; mov 8(%rsp), %rax */
    ITEM_RESTORE_FLAGS,   /* pop %rax; add $127, %al; sahf; pop %rax */

    /* Guards and calls. OPERAND is that of the indirect branch at the item's origin. */
    ITEM_COMPARE_GOT_SLOT, /* lea own_definition(%rip), %r11; cmp got_slot(%rip), %r11 */
    ITEM_COMPARE_TARGET,   /* lea target(%rip), %r11; cmp OPERAND, %r11 */
    ITEM_COMPARE_IMPORT,   /* cmp value(%rip), %reg, where `value` is a GOT slot */
    ITEM_PUSH_ADDRESS,     /* push %rax; lea return_address(%rip), %rax; xchg %rax, (%rsp) */
    ITEM_CALL_ENTRY,       /* call entry */
    ITEM_CALL_GOT_SLOT,    /* call *got_slot(%rip) */
    ITEM_JUMP_GOT_SLOT,    /* jmp *got_slot(%rip) */
    ITEM_JUMP_AS_CALL,     /* call *OPERAND, for a tail call in an inlined function */
    ITEM_CALL_AS_JUMP,     /* jmp *OPERAND, for a call whose return address has been pushed */

    /* Probes that count. A site is an indirect branch whose targets are recorded. */
    ITEM_COUNT,                  /* incq counter(%rip) */
    ITEM_COUNT_ATOMICALLY,       /* lock incq counter(%rip) */
    ITEM_COUNT_THROUGH_REGISTER, /* mov counter(%rip), %scratch; lea 1(%scratch), %scratch; mov it back */
    ITEM_COUNT_BY_INDEX,         /* counters[counter + index]++, where index is the jump table's index register */
    ITEM_REPORT_TARGET,          /* push OPERAND; push $site; call helper */
    ITEM_COMPARE_USUAL,          /* compares OPERAND with the usual target that the runtime has noted for the site */
    ITEM_COUNT_USUAL,            /* incq on the count of the site's usual target */

    /* Probes that trace calls. */
    ITEM_TRACE,           /* push $event; call helper, at a function's entry or exit */
    ITEM_TRACE_RESUME,    /* push $where_the_return_address_is; push $event; call helper */
    ITEM_TRACE_TAIL_CALL, /* as ITEM_TRACE, but its helper leaves a note for the caller's ITEM_TRACE_RETURN */
    ITEM_TRACE_RETURN,    /* as ITEM_TRACE_RESUME, behind a call; its helper records an event only if there is a note */

    /* Probes that trace memory. */
    ITEM_LOG,              /* appends a run's number and up to six registers to the thread's buffer */
    ITEM_CHECK_BUFFER,     /* testl $BUFFER_LIMIT, %gs:cursor; jne 1f; push $SLOW_PATH_WHEN_FULL; call helper; 1: */
    ITEM_MEMORY_SLOW_PATH, /* push $reason; call helper */

    /* Probes that several kinds of recording use. */
    ITEM_GATE,               /* cmpb $0, started(%rip); jne 1f; call helper; 1: */
    ITEM_TEST_GATE,          /* cmpb $0, started(%rip), for a gate whose call lies out of line */
    ITEM_START_RUNTIME,      /* call helper, which is that call */
    ITEM_BEFORE_SYSTEM_CALL, /* push $route; call helper, which looks whether the call enters a sandbox */
    ITEM_TRANSLATE_TARGET,   /* as ITEM_REPORT_TARGET, and then jumps to the target's landing if it has one */
    ITEM_LAND,               /* lea X86_HELPER_CALL_DEPTH(%rsp), %rsp, the first instruction of a landing */

    ITEM_KINDS,
};

/* Each PAYLOAD_X but PAYLOAD_NONE stands for the member `x` of struct item. Zero is left for a forgotten row. */
enum item_payload {
    PAYLOAD_NONE = 1,
    PAYLOAD_ORIGINAL,
    PAYLOAD_CONSTANT,
    PAYLOAD_BASE_CHECK,
    PAYLOAD_GUARD,
    PAYLOAD_TRANSFER,
    PAYLOAD_COUNT,
    PAYLOAD_SITE,
    PAYLOAD_EVENT,
    PAYLOAD_LOG,
    PAYLOAD_SLOW_PATH,
    PAYLOAD_SANDBOX,
};

/* Tables, counters, sites and runs are numbered within the item's function. */
struct item {
    uint64_t origin; /* where original instructions lie; inserted code unwinds as the instruction here does */
    uint32_t next;   /* the index of the block's next item, or NO_INDEX */
    uint8_t kind;    /* an enum item_kind */
    union {
        struct {
            uint32_t size;        /* of the original bytes */
            uint8_t field_offset; /* of the relative field, in ITEM_RELATIVE and ITEM_CALL */
            union {
                uint64_t target; /* the original address that the relative field means */
                uint32_t table;  /* in ITEM_TABLE_LOAD */
            };
        } original;
        struct {
            uint8_t reg;
            uint64_t value; /* an integer, or an address in the original */
        } constant;
        struct {
            uint32_t table;
        } base_check;
        struct {
            enum x86_scratch scratch;
            union {
                uint64_t got_slot; /* in ITEM_COMPARE_GOT_SLOT */
                uint64_t target;   /* in ITEM_COMPARE_TARGET: the original address that is expected */
            };
        } guard;
        union {
            uint64_t entry; /* in ITEM_CALL_ENTRY: an original address, or that of an internal entry */
            uint64_t got_slot;
            uint64_t return_address;
        } transfer;
        struct {
            uint32_t counter; /* in ITEM_COUNT_BY_INDEX, the counter for index zero */
            uint32_t table;   /* in ITEM_COUNT_BY_INDEX */
            uint8_t scratch;  /* in ITEM_COUNT_THROUGH_REGISTER: a dead register, or X86_NO_REGISTER to borrow one */
        } count;
        struct {
            uint32_t number;
            enum x86_scratch scratch; /* in ITEM_COMPARE_USUAL */
        } site;
        struct {
            uint32_t flags;        /* PROBE_ bits of runtime/abi/config.h */
            int32_t return_offset; /* in ITEM_TRACE_RESUME: how far above `base` the return address lies */
            uint32_t import;       /* in an import's exit: one more than its number as a function; otherwise zero */
            uint8_t base;          /* in ITEM_TRACE_RESUME: X86_RSP or X86_RBP */
            uint8_t kind;          /* an enum event_kind */
            bool has_no_result;    /* in an exit that is a tail call */
        } event;
        struct {
            x86_log registers;
            uint32_t run;
            uint8_t scratch; /* a dead register, or X86_NO_REGISTER to borrow one */
            uint8_t marker;  /* an enum entry_marker that is logged in the place of `run`; or zero */
        } log;
        struct {
            uint32_t reason; /* a SLOW_PATH_ constant of runtime/abi/config.h */
        } slow_path;
        struct {
            uint32_t route; /* a SYSTEM_CALL_BY_ constant of runtime/abi/config.h */
        } sandbox;
    };
};

_Static_assert(sizeof(struct item) == 32, "the plan for a large program holds millions of items");

/* The runtime's functions that probes call. */
enum runtime_helper {
    HELPER_NONE,
    HELPER_START,
    HELPER_REPORT_TARGET,
    HELPER_TRANSLATE_TARGET,
    HELPER_EVENT,
    HELPER_RESUME,
    HELPER_TAIL_CALL,
    HELPER_RETURN,
    HELPER_VALUES,
    HELPER_SANDBOX,
    HELPER_KINDS,
};

enum item_trait {
    ITEM_KEEPS_SIZE = 1 << 0,      /* each new byte stands for the original byte at the same offset */
    ITEM_USES_OPERAND = 1 << 1,    /* it evaluates the operand of the indirect branch at its origin */
    ITEM_STAYS_BY_BRANCH = 1 << 2, /* it checks a dispatch, so a probe with the same origin must go before it */
    ITEM_MAY_BE_INLINED = 1 << 3,  /* it may move into a caller, if what it takes from the original avoids the stack */
};

/* What a kind of item is, and what it changes. */
struct item_info {
    enum item_payload payload;
    uint8_t traits;             /* bits of enum item_trait */
    x86_state changed_flags;    /* the status flags that inserted code destroys */
    enum runtime_helper helper; /* the function of the runtime that it may call */
};

extern const struct item_info item_infos[ITEM_KINDS];

static inline const struct item_info *item_info(const struct item *item)
{
    return &item_infos[item->kind];
}

static inline bool item_has_trait(const struct item *item, enum item_trait trait)
{
    return item_info(item)->traits & trait;
}

/* Whether the item stands for original instructions, as opposed to inserted code. */
static inline bool item_is_original(const struct item *item)
{
    return item_info(item)->payload == PAYLOAD_ORIGINAL;
}
