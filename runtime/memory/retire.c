/* Retires a module's probes for good, so that they neither log nor depend on the GS base. That is how the runtime
 * yields GS to a program that wants it, and how a module that cannot record keeps out of the trace of those that can.
 *
 * The three instructions by which probes use GS are replaced, each by as many bytes:
 *
 *     mov %gs:cursor, %reg        lea discarded(%rip), %reg; nop
 *     mov %reg, %gs:cursor        nop
 *     testl $bit, %gs:cursor      test %rsp, %rsp; nop
 *
 * One mremap puts a changed copy in the code's place, so other threads may be running anywhere in it. */
#include "memory.h"

#include <linux/mman.h>

enum {
    GS_PREFIX = 0x65,
    REX_WIDE = 0x48,
    REX_HIGH_REGISTER = 4,
    MODRM_REGISTER = 0x38,
    MODRM_HAS_SIB = 4,
    MODRM_RIP_RELATIVE = 5,
    LEA = 0x8d,
    LEA_SIZE = 7,
};

static const uint8_t cursor_operand[] = {GS_PROBE_SIB, GS_CURSOR, 0, 0, 0};
static const uint8_t long_nop[CURSOR_ACCESS_SIZE] = {0x66, 0x0f, 0x1f, 0x84};

bool accesses_cursor(const uint8_t *code, uint8_t opcode)
{
    return code[0] == GS_PREFIX && (code[1] & ~REX_HIGH_REGISTER) == REX_WIDE && code[2] == opcode &&
           (code[3] & ~MODRM_REGISTER) == MODRM_HAS_SIB &&
           __builtin_memcmp(code + 4, cursor_operand, sizeof cursor_operand) == 0;
}

static bool tests_cursor(const uint8_t *code)
{
    static const uint8_t start[] = {GS_PREFIX, 0xf7, MODRM_HAS_SIB};
    return __builtin_memcmp(code, start, sizeof start) == 0 &&
           __builtin_memcmp(code + sizeof start, cursor_operand, sizeof cursor_operand) == 0;
}

/* `distance` leads from the instruction's start to where entries are discarded. */
static void retire_instruction(uint8_t *code, int64_t distance)
{
    static const uint8_t test_stack_pointer[] = {REX_WIDE, 0x85, 0xe4};
    if (accesses_cursor(code, OPCODE_LOAD)) {
        uint8_t lea[CURSOR_ACCESS_SIZE] = {
            code[1], LEA, (uint8_t)((code[3] & MODRM_REGISTER) | MODRM_RIP_RELATIVE), [LEA_SIZE] = 0x66, 0x90};
        const int32_t displacement = (int32_t)(distance - LEA_SIZE);
        __builtin_memcpy(lea + LEA_SIZE - sizeof displacement, &displacement, sizeof displacement);
        __builtin_memcpy(code, lea, sizeof lea);
    } else if (accesses_cursor(code, OPCODE_STORE)) {
        __builtin_memcpy(code, long_nop, sizeof long_nop);
    } else if (tests_cursor(code)) {
        __builtin_memcpy(code, test_stack_pointer, sizeof test_stack_pointer);
        __builtin_memcpy(code + sizeof test_stack_pointer, long_nop, sizeof long_nop);
    }
}

static bool replace_code(const struct runtime_config *config)
{
    uint64_t start = (uint64_t)config + (uint64_t)config->copies;
    uint64_t size = align_up(config->copies_size, PAGE_BYTES);
    uint64_t discarded = (uint64_t)config + (uint64_t)config->memory + RUNTIME_SINK_OFFSET;
    int64_t copy = SYSTEM_CALL(__NR_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy < 0)
        return false;
    uint8_t *code = __builtin_memcpy((void *)copy, (const void *)start, size);
    for (uint64_t offset = 0; offset + sizeof(uint32_t) + CURSOR_ACCESS_SIZE <= config->copies_size; offset++)
        if (code[offset] == GS_PREFIX)
            retire_instruction(code + offset, (int64_t)(discarded - start - offset));
    if (SYSTEM_CALL(__NR_mprotect, copy, size, PROT_READ | PROT_EXEC) == 0 &&
        SYSTEM_CALL(__NR_mremap, copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) > 0)
        return true;
    SYSTEM_CALL(__NR_munmap, copy, size);
    return false;
}

bool retire_probes(const struct runtime_config *config)
{
    struct gate_page *gate = (struct gate_page *)((uint64_t)config + (uint64_t)config->memory);
    struct runtime_state *state = (struct runtime_state *)((uint64_t)gate + RUNTIME_PRIVATE_OFFSET);
    take_lock(&gate->lock);
    if (state->probes == PROBES_ACTIVE)
        state->probes = !config->copies_size || replace_code(config) ? PROBES_RETIRED : PROBES_STUCK;
    state->control.stage = STAGE_OFF;
    gate->threads = NULL;
    release_lock(&gate->lock);
    return state->probes == PROBES_RETIRED;
}
