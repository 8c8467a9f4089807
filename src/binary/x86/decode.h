/* Decodes instructions into the little that the rewriter needs, so that no code outside this folder sees Zydis.
 *
 * An "outline" is the cheap form: the instruction's size, where control goes next, and the addresses in it. A full
 * instruction adds its operands, and the registers and flags that it uses. */
#pragma once

#include "base/cursor.h"

/* Registers carry their numbers in the instruction encoding. */
enum x86_register {
    X86_RAX = 0,
    X86_RCX = 1,
    X86_RDX = 2,
    X86_RSP = 4,
    X86_RBP = 5,
    X86_RSI = 6,
    X86_RDI = 7,
    X86_R10 = 10,
    X86_R11 = 11,
    X86_REGISTERS = 16,
    X86_NO_REGISTER = 0xff,
};

/* A set of general registers and status flags. Register n is bit n. */
typedef uint32_t x86_state;

enum {
    X86_ALL_REGISTERS = 0xffff,
    X86_CALLER_SAVED = 0x0fc7,
    X86_CARRY_FLAG = 1 << 16,
    X86_OTHER_FLAGS = 1 << 17, /* the five that `inc` changes */
    X86_FLAGS = X86_CARRY_FLAG | X86_OTHER_FLAGS,
    X86_EVERYTHING = X86_ALL_REGISTERS | X86_FLAGS,
};

/* The set with just this register; empty for X86_NO_REGISTER. */
static inline x86_state x86_state_of(uint8_t reg)
{
    return reg < X86_REGISTERS ? 1U << reg : 0;
}

enum {
    X86_MAX_INSTRUCTION_SIZE = 15,
    X86_FS_PREFIX = 0x64,
    X86_GS_PREFIX = 0x65,
};

/* Where control goes after an instruction. */
enum x86_flow {
    X86_NEXT, /* simply on to the next instruction */
    X86_JUMP,
    X86_BRANCH, /* a conditional jump */
    X86_CALL,
    X86_INDIRECT_JUMP,
    X86_INDIRECT_CALL,
    X86_SYSTEM_CALL, /* `syscall` or `int` */
    X86_TRAP,        /* `ud2` and its kin, or `hlt`; a signal handler may step over it */
    X86_RETURN,
    X86_UNMOVABLE, /* far and transactional branches, and forms with a short instruction pointer */
};

/* Conditions 0 to 15 are those of jcc. From X86_COUNTING on they stand for `loop` and `jrcxz`, which have no
 * opposite and no long form. */
enum {
    X86_BELOW = 2,
    X86_ABOVE_OR_EQUAL = 3,
    X86_EQUAL = 4,
    X86_NOT_EQUAL = 5,
    X86_BELOW_OR_EQUAL = 6,
    X86_COUNTING = 16,
};

/* Facts about an instruction that its outline has as bits. */
enum x86_trait {
    X86_IS_NOP = 1 << 0,
    X86_IS_BREAKPOINT = 1 << 1,      /* int3 */
    X86_IS_ENDBRANCH = 1 << 2,       /* endbr64 */
    X86_TAKES_ADDRESS = 1 << 3,      /* a RIP-relative `lea` */
    X86_INDEXES_POINTERS = 1 << 4,   /* `displacement` is the base of an array of 8-byte entries */
    X86_READS_CONSTANT = 1 << 5,     /* `displacement` is the whole address of a memory operand */
    X86_IS_ON_STACK = 1 << 6,        /* a memory operand at `stack_offset` from rsp or rbp */
    X86_READS_TOP_OF_STACK = 1 << 7, /* a `pop`, or a memory operand at rsp with no displacement */
    X86_CHECKS_SPLIT_STACK = 1 << 8, /* it uses %fs:0x70, where split stacks keep their limit */
    X86_HAS_ROOM_FOR_JUMP = 1 << 9,  /* a `nop` that stays one if a long jump is written over its last bytes */
};

struct x86_outline {
    uint64_t address;
    uint64_t target;       /* of a direct branch, or of a RIP-relative operand */
    uint64_t constant;     /* an immediate of 32 bits or more; failing that, `displacement` */
    uint64_t displacement; /* one of 32 bits or more that is not RIP-relative; else zero */
    uint16_t traits;       /* bits of enum x86_trait */
    int16_t stack_offset;  /* with X86_IS_ON_STACK, the offset's low 16 bits: enough for a quick filter */
    uint8_t size;
    uint8_t flow;         /* an enum x86_flow */
    uint8_t condition;    /* of an X86_BRANCH */
    uint8_t field_offset; /* where the distance to `target` is encoded; zero if there is no target */
};

enum x86_operand_kind {
    X86_OPERAND_OTHER,
    X86_OPERAND_REGISTER,
    X86_OPERAND_MEMORY,
    X86_OPERAND_IMMEDIATE,
};

/* An operand. `base` and `index` are X86_NO_REGISTER where a register or memory operand has none. */
struct x86_operand {
    int64_t value; /* an immediate, a displacement, or the address of a RIP-relative operand */
    uint8_t kind;  /* an enum x86_operand_kind */
    uint8_t size;  /* in bytes */
    uint8_t base;  /* for a register operand, the register itself */
    uint8_t index;
    uint8_t scale;
    uint8_t segment_prefix; /* the byte for fs or gs, or zero */
    bool is_rip_relative;
};

/* The few operations that some analysis tells apart. */
enum x86_operation {
    X86_OTHER,
    X86_MOVE, /* also when it extends with zeros */
    X86_MOVE_SIGNED,
    X86_LOAD_ADDRESS, /* lea */
    X86_ADD,
    X86_INCREMENT,
    X86_SUBTRACT,
    X86_AND,
    X86_COMPARE,
    X86_COMPARE_STRING, /* cmpsb or scasb */
    X86_TEST,
};

/* The sets err on the safe side. A return, and an instruction that lets other code run, has X86_EVERYTHING in
 * `reads`. */
struct x86_instruction {
    struct x86_outline outline;
    struct x86_operand destination; /* the first operand in Intel's order, even if it is only read */
    struct x86_operand source;
    x86_state reads;      /* what the instruction may depend on */
    x86_state writes;     /* what it may change */
    x86_state overwrites; /* what it certainly replaces, whole */
    uint8_t operation;    /* an enum x86_operation */
    bool writes_memory;
};

/* Both decode at `address`, and fail if no valid instruction lies whole inside `code`. Any thread may call them. */
bool x86_decode_outline(struct span code, uint64_t address, struct x86_outline *outline);
bool x86_decode(struct span code, uint64_t address, struct x86_instruction *instruction);

/* The address of the next instruction. */
static inline uint64_t x86_end(const struct x86_outline *outline)
{
    return outline->address + outline->size;
}

/* Whether it is a jump, a conditional jump or a call to `target`. */
static inline bool x86_is_direct(const struct x86_outline *outline)
{
    return outline->flow == X86_JUMP || outline->flow == X86_BRANCH || outline->flow == X86_CALL;
}

static inline bool x86_has_rip_operand(const struct x86_outline *outline)
{
    return outline->field_offset && !x86_is_direct(outline);
}

static inline bool x86_is_padding(const struct x86_outline *outline)
{
    return outline->traits & (X86_IS_NOP | X86_IS_BREAKPOINT);
}

/* The register that the instruction pushes, as a set; empty if it pushes none. */
static inline x86_state x86_pushed(const struct x86_instruction *instruction)
{
    bool is_push = instruction->writes == x86_state_of(X86_RSP) && instruction->writes_memory &&
                   instruction->destination.kind == X86_OPERAND_REGISTER;
    return is_push ? x86_state_of(instruction->destination.base) : 0;
}

/* Whether the instruction puts a constant other than zero in rcx, so that a `rep` after it runs at least once. */
static inline bool x86_sets_nonzero_count(const struct x86_instruction *instruction)
{
    return instruction->operation == X86_MOVE && instruction->overwrites == x86_state_of(X86_RCX) &&
           instruction->source.kind == X86_OPERAND_IMMEDIATE && instruction->source.value;
}

/* Whether the next instruction may run after one with this flow. */
static inline bool x86_continues(uint8_t flow)
{
    return flow != X86_JUMP && flow != X86_INDIRECT_JUMP && flow != X86_RETURN;
}

static inline bool x86_is_call(uint8_t flow)
{
    return flow == X86_CALL || flow == X86_INDIRECT_CALL;
}

/* Whether other code runs before the next instruction does, if it ever does. */
static inline bool x86_suspends(uint8_t flow)
{
    return x86_is_call(flow) || flow == X86_SYSTEM_CALL || flow == X86_TRAP;
}
