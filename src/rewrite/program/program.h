/* A program is what Graft knows of one file's code: its functions, which of them can move, and what may refer to
 * each byte.
 *
 * A function is made of one or more "fragments", each a contiguous range such as one FDE covers. A function that
 * cannot be copied safely "stays", for a reason that the user can see. Each byte of code has "marks", which say
 * whether an instruction starts there and what may jump there or read it; a patch must not cover a byte that
 * anything else needs.
 *
 * Loading decodes all the code once, with a quick decoder. A function's blocks are found only when they are needed
 * (rewrite/program/graph.h). Once it is loaded, a program never changes, so all threads may read it. Pointers into
 * it last until program_deinit. */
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

/* What is known of one byte of code. Apart from MARK_INSTRUCTION, marks err on the side of being set. */
enum mark {
    MARK_INSTRUCTION = 1 << 0, /* an instruction starts here */
    MARK_JUMPED_TO = 1 << 1,   /* a direct jump leads here, or a fragment runs off its end to here */
    MARK_ENTERED = 1 << 2,     /* another function's jump, or an exception, leads here */
    MARK_CALLED = 1 << 3,      /* a direct call leads here, or the loader or another file may call it */
    MARK_POINTER = 1 << 4,     /* data or an immediate holds the address */
    MARK_LABEL = 1 << 5,       /* a `lea` takes the address */
    MARK_SUSPECT = 1 << 6,     /* what may be a jump table, or code that was not understood, leads here */
    MARK_READ = 1 << 7,        /* the byte is used as data */
    /* Control may arrive here other than from the instruction before. */
    MARK_LANDING = MARK_JUMPED_TO | MARK_ENTERED | MARK_CALLED | MARK_POINTER | MARK_LABEL | MARK_SUSPECT,
};

/* Why a function cannot move. stay_reason_text explains each one; STAY_NONE means that it can. */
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
    STAY_PLT_STUB,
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

/* What may become of the status flags, from some instruction on. A flag in neither set is overwritten before it is
 * read. */
struct flags_fate {
    x86_state read;     /* may be read */
    x86_state returned; /* may reach the function's caller unchanged */
};

/* One contiguous range of a function: all of it, or the hot or the cold code that GCC split it into. */
struct fragment {
    uint64_t start;
    uint64_t end;
    const struct cfi_entry *unwind_entry; /* its FDE, or NULL */
    uint32_t function;                    /* an index into the program's functions */
    uint32_t next;                        /* the function's next fragment, or NO_INDEX */
    uint32_t instruction_count;
    enum stay_reason stay_reason;
    struct flags_fate entry_flags; /* what becomes of the flags from its start on */
    uint8_t opening_data_size;     /* if it opens with a jump over data, the size of both; else zero */
    bool starts_inside_frame;      /* its first unwind row already has a stack frame, as in cold code */
    bool ends_flow;                /* its last instruction is a jump or a return, so nothing runs off its end */
    bool reads_return_address;     /* its first real instruction reads the top of the stack */
    bool has_trap_after_exit;      /* an `int3` follows a return or an indirect jump, against speculation */
    bool saves_callee_saved;       /* its unwind rows save rbx, or one of r12 to r15 */
    bool has_indirect_call;
    bool has_indirect_jump;
};

struct function {
    uint64_t address;        /* of its entry */
    uint64_t size;           /* of all its fragments */
    const char *name;        /* NULL without a symbol */
    uint32_t first_fragment; /* the index of the fragment with its entry; see function_is_import */
    enum stay_reason stay_reason;
    x86_state flags_read_by_callers; /* the flags that a caller may read if they come back unchanged */
    bool has_trap_after_exit;        /* true of one of its fragments */
    bool must_stay_whole;            /* its personality routine may not accept a copy in several parts */
};

enum {
    FRAGMENT_STRIDE = 256 /* the bytes of code for each entry of `fragment_index` */
};

/* A long stretch of straight code that neither reads nor changes the flags, not even in the functions that it calls. */
struct flag_free_code {
    uint64_t start;
    uint64_t end;
};

struct program {
    const struct image *image;
    bool is_position_independent;
    symbol_vector symbols;
    relocation_vector relocations;
    sdt_probe_vector sdt_probes;
    struct cfi_table eh_frame;
    struct span got;          /* the .got section; empty without section headers */
    VECTOR(struct span) code; /* the executable ranges, in address order */
    uint64_t code_start;
    uint64_t code_size;                    /* from `code_start` to the end of the last range, gaps included */
    _Atomic uint8_t *marks;                /* bits of enum mark, for each byte from `code_start` on */
    address_vector table_starts;           /* sorted: the addresses of data that may be a jump table */
    struct movables movables;              /* the sections that may move to make room for more program headers */
    x86_state flags_read_through_pointers; /* X86_FLAGS if a function whose address is taken reads any on entry */
    struct map stub_indices;               /* by GOT slot: the index that its PLT stub puts in r11, if it does */
    VECTOR(struct flag_free_code) flag_free_code; /* sorted; searches for flags skip it */
    VECTOR(struct fragment) fragments;            /* sorted, and disjoint */
    VECTOR(struct function) functions;            /* sorted */
    index_vector fragment_index; /* for each FRAGMENT_STRIDE bytes: the first fragment that ends after their start */
};

/* Analyses the image, which must outlive the program. After an error there is nothing to free. */
struct error *program_load(const struct image *image, struct program *program);
void program_deinit(struct program *program);

/* The executable range that holds `address`; empty if there is none. */
struct span program_code_at(const struct program *program, uint64_t address);

/* The fragment, or the function, that holds `address`; NULL if there is none. */
const struct fragment *program_fragment_at(const struct program *program, uint64_t address);
const struct function *program_function_at(const struct program *program, uint64_t address);

/* The start of the instruction that holds the byte at `address`. The result means nothing if no known instruction
 * does. */
uint64_t program_instruction_holding(const struct program *program, uint64_t address);

/* The best symbol for exactly this address, or NULL. */
const struct symbol *program_symbol_at(const struct program *program, uint64_t address);

struct span fragment_code(const struct program *program, const struct fragment *fragment);

/* Step through a function's fragments, the one with its entry first. fragment_next returns NULL after the last. */
const struct fragment *function_first_fragment(const struct program *program, const struct function *function);
const struct fragment *fragment_next(const struct program *program, const struct fragment *fragment);

/* An iterator over a function's instructions, fragment by fragment. */
struct instruction_walk {
    const struct program *program;
    const struct fragment *fragment;
    uint64_t address;
};

void instruction_walk_init(const struct program *program, const struct function *function,
                           struct instruction_walk *walk);

/* Gives the next instruction. Returns false after the last. */
bool next_instruction(struct instruction_walk *walk, struct x86_outline *outline);

/* Appends the call sites of the fragment's exception table, and adds its handlers, as lsda_read does. A fragment
 * with no table gets one call site that lets all exceptions pass. Returns false if the table cannot be read or
 * copied. */
bool fragment_read_exceptions(const struct program *program, const struct fragment *fragment, lsda_site_vector *sites,
                              struct lsda_handlers *handlers);

/* The addresses of the function's exception landing pads, sorted. The caller frees the vector. */
address_vector function_landing_pads(const struct program *program, const struct function *function);

/* Appends the unwind rows of all the function's fragments, and sorts `rows` by address. */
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

/* A stub in the PLT:
 *
 *     endbr64                  optional
 *     mov   $index, %r11d      only as mold writes it
 *     jmp   *got_slot(%rip)
 */
struct plt_stub {
    const struct relocation *got_slot; /* NULL unless the loader binds it by name */
    uint64_t jump;                     /* the address of the `jmp` */
    uint32_t index; /* what the lazy binder needs in r11; NO_INDEX if the stub passes nothing there */
};

/* Returns false if no PLT stub starts at `address`. */
bool program_read_stub(const struct program *program, uint64_t address, struct plt_stub *stub);

/* If `callee` is the PLT stub of an import, the relocation of its GOT slot; else NULL. */
const struct relocation *program_import_of_stub(const struct program *program, uint64_t callee);

/* If a call or a jump goes to an import, through the PLT or straight through the GOT, the relocation of that GOT
 * slot; else NULL. */
const struct relocation *program_import_of_branch(const struct program *program, const struct x86_outline *branch);

/* As program_import_of_branch, for the instruction that starts at `address`. */
const struct relocation *program_import_of_branch_at(const struct program *program, uint64_t address);

/* The name of the import whose PLT stub is at `address`, or else of the symbol there; "" if there is neither. */
const char *program_callee_name(const struct program *program, uint64_t address);

/* A copy of `name`, or `sub_` and the address if that is NULL or empty. The caller frees it. */
char *function_display_name(const char *name, uint64_t address);

/* The reason as a phrase about the function, such as "calls into its own body". */
const char *stay_reason_text(enum stay_reason reason);

/* The bits of enum mark for the byte at `address`; zero outside the code. */
static inline uint8_t program_marks(const struct program *program, uint64_t address)
{
    return in_range(address, program->code_start, program->code_size) ? program->marks[address - program->code_start]
                                                                      : 0;
}

/* Whether this is no function of the program, but stands for one in another file. It then has no fragment. */
static inline bool function_is_import(const struct function *function)
{
    return function->first_fragment == NO_INDEX;
}

static inline bool fragment_holds(const struct fragment *fragment, uint64_t address)
{
    return address >= fragment->start && address < fragment->end;
}
