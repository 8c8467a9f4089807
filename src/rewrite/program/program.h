/* What Graft knows of a file's code: its functions, and what may land on each byte.
 *
 * Loading a program surveys all its code once, with a quick decoder. A function's blocks are found only when it is
 * to be moved (rewrite/program/graph.h). Once it is loaded, a program never changes, so all threads may read it. */
#pragma once

#include "base/map.h"
#include "base/numbers.h"
#include "binary/cfi/lsda.h"
#include "binary/cfi/table.h"
#include "binary/elf/movables.h"
#include "binary/elf/notes.h"
#include "binary/elf/relocations.h"
#include "binary/elf/symbols.h"
#include "binary/x86/decode.h"

enum mark {
    MARK_INSTRUCTION = 1 << 0,
    MARK_JUMPED_TO = 1 << 1,
    MARK_ENTERED = 1 << 2, /* by another function's jump, or by an exception */
    MARK_CALLED = 1 << 3,  /* or exported */
    MARK_POINTER = 1 << 4, /* data or an immediate holds the address */
    MARK_LABEL = 1 << 5,   /* a `lea` takes the address */
    MARK_SUSPECT = 1 << 6, /* what may be a jump table, or code that was not understood, leads here */
    MARK_READ = 1 << 7,    /* the byte is used as data */
    MARK_LANDING = MARK_JUMPED_TO | MARK_ENTERED | MARK_CALLED | MARK_POINTER | MARK_LABEL | MARK_SUSPECT,
};

enum stay_reason {
    STAY_NONE,
    STAY_UNKNOWN_INSTRUCTION,
    STAY_UNMOVABLE_INSTRUCTION,
    STAY_POINTS_NOWHERE,
    STAY_INNER_CALL,
    STAY_RETURN_ADDRESS_USED,
    STAY_RETURN_ADDRESS_IN_DATA,
    STAY_SIGNAL_FRAME,
    STAY_RESTARTABLE_SEQUENCE,
    STAY_CHANGING_CODE,
    STAY_LINKAGE_STUB,
    STAY_UNWIND_RULES,
    STAY_EXCEPTION_TABLE,
    STAY_OVERLAPPING_FDES,
    STAY_UNPROVEN_CODE,
    STAY_AMONG_DATA,
    STAY_INNER_ADDRESS_USED,
    STAY_INNER_ADDRESS_IN_DATA,
    STAY_IN_KNOWN_RANGE,
    STAY_USED_AS_DATA,
    STAY_PATCH_SITE,
};

/* What may become of the status flags, from some instruction on. A flag in neither set is overwritten unread. */
struct flags_fate {
    x86_state read;
    x86_state returned; /* to the function's caller, unchanged */
};

/* One contiguous range of a function: all of it, or GCC's hot or cold part. */
struct fragment {
    uint64_t start;
    uint64_t end;
    const struct cfi_entry *unwind_entry; /* NULL if it has no unwind information */
    uint32_t function;
    uint32_t next; /* the function's next fragment, or NO_INDEX */
    uint32_t instruction_count;
    enum stay_reason stay_reason;
    struct flags_fate entry_flags; /* from its start on */
    uint8_t opening_data_size;     /* with the jump over it; zero if the fragment opens with code */
    bool starts_inside_frame;
    bool ends_flow;            /* nothing runs off its end */
    bool reads_return_address; /* as its first act */
    bool has_trap_after_exit;  /* an `int3` behind a return or an indirect jump, against speculation */
    bool saves_callee_saved;   /* rbx, or one of r12 to r15, by its unwind rows */
    bool has_indirect_call;
    bool has_indirect_jump;
};

struct function {
    uint64_t address;
    uint64_t size;    /* of all its fragments */
    const char *name; /* NULL without a symbol */
    uint32_t first_fragment;
    enum stay_reason stay_reason;
    x86_state flags_read_by_callers; /* after it has returned them unchanged */
    bool has_trap_after_exit;        /* in any fragment */
    bool must_stay_whole;            /* its personality routine may not accept a copy in several parts */
};

enum {
    FRAGMENT_STRIDE = 256
};

struct program {
    const struct image *image;
    bool is_position_independent;
    symbol_vector symbols;
    relocation_vector relocations;
    sdt_probe_vector sdt_probes;
    struct cfi_table eh_frame;
    struct span got;          /* empty without section headers */
    VECTOR(struct span) code; /* the executable ranges, in address order */
    uint64_t code_start;
    uint64_t code_size;
    _Atomic uint8_t *marks;                /* one for each byte from code_start on */
    address_vector table_starts;           /* data that an indirect jump may index */
    struct movables movables;              /* what may make room for more program headers */
    x86_state flags_read_through_pointers; /* all, if a function whose address is taken reads any on entry */
    struct map stub_indices;               /* by GOT slot: what its PLT stub puts in r11, if it does */
    VECTOR(struct fragment) fragments;     /* sorted, and disjoint */
    VECTOR(struct function) functions;     /* sorted */
    index_vector first_fragments; /* for each FRAGMENT_STRIDE of the code: the first that ends behind its start */
};

/* The image must outlive the program. */
struct error *program_load(const struct image *image, struct program *program);
void program_deinit(struct program *program);

/* The executable range that holds `address`; empty if there is none. */
struct span program_code_at(const struct program *program, uint64_t address);

/* Each gives what holds `address`, or NULL. */
const struct fragment *program_fragment_at(const struct program *program, uint64_t address);
const struct function *program_function_at(const struct program *program, uint64_t address);

/* The start of the instruction that has this byte. */
uint64_t program_instruction_holding(const struct program *program, uint64_t address);

/* The best name for exactly this address, or NULL. */
const struct symbol *program_symbol_at(const struct program *program, uint64_t address);

struct span fragment_code(const struct program *program, const struct fragment *fragment);

/* A function's fragments, the one with its entry first. Both end with NULL. */
const struct fragment *function_first_fragment(const struct program *program, const struct function *function);
const struct fragment *fragment_next(const struct program *program, const struct fragment *fragment);

/* Steps through a function's instructions. Zero it and set the first two. */
struct instruction_walk {
    const struct program *program;
    const struct fragment *fragment;
    uint64_t address;
};

bool next_instruction(struct instruction_walk *walk, struct x86_outline *outline);

/* As lsda_read. A fragment with no exception table gets one call site that lets all exceptions pass. */
bool fragment_read_exceptions(const struct program *program, const struct fragment *fragment, lsda_site_vector *sites,
                              struct lsda_handlers *handlers);

/* Sorted. */
address_vector function_landing_pads(const struct program *program, const struct function *function);

/* Appends the unwind rows of all the function's fragments, sorted. */
void function_read_rows(const struct program *program, const struct function *function, cfi_row_vector *rows);

/* The unwind row at `address`. Returns false if there is none. */
bool program_row_at(const struct program *program, uint64_t address, struct cfi_row *row);

enum stack_frame_state {
    STACK_FRAME_UNKNOWN, /* no unwind row covers the address */
    STACK_FRAME_ABSENT,  /* the return address is on top of the stack, as at a function's entry or at a tail call */
    STACK_FRAME_PRESENT, /* the unwind row says anything else */
};

/* Whether the function has a stack frame just before the instruction at `address` runs. Each caller must decide what
 * STACK_FRAME_UNKNOWN means for it. */
enum stack_frame_state program_stack_frame_at(const struct program *program, uint64_t address);

/* A stub in the PLT: `jmp *slot`, perhaps behind `endbr64` and, as mold writes it, `mov $index, %r11d`. */
struct linkage_stub {
    const struct relocation *slot;
    uint64_t jump;  /* that instruction's address */
    uint32_t index; /* which the lazy binder needs; NO_INDEX if the stub passes none in r11 */
};

/* Returns false if no stub starts at `address`. The slot is NULL unless it is bound by name. */
bool program_read_stub(const struct program *program, uint64_t address, struct linkage_stub *stub);

/* The GOT slot through which a call to `callee` goes, if that is a PLT stub; else NULL. */
const struct relocation *program_import_of_stub(const struct program *program, uint64_t callee);

/* The GOT slot through which a call or a jump goes, with or without the PLT; or NULL. */
const struct relocation *program_import_of_branch(const struct program *program, const struct x86_outline *branch);

/* As program_import_of_branch, for the instruction that starts at `address`. */
const struct relocation *program_import_of_branch_at(const struct program *program, uint64_t address);

/* The name of the import or of the function at `address`; "" if it has none. */
const char *program_callee_name(const struct program *program, uint64_t address);

/* The symbol, or `sub_` and the address. The caller frees it. */
char *function_display_name(const char *name, uint64_t address);

const char *stay_reason_text(enum stay_reason reason);

static inline uint8_t program_marks(const struct program *program, uint64_t address)
{
    return in_range(address, program->code_start, program->code_size) ? program->marks[address - program->code_start]
                                                                      : 0;
}

static inline bool fragment_holds(const struct fragment *fragment, uint64_t address)
{
    return address >= fragment->start && address < fragment->end;
}
