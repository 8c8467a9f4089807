/* An interpreter for the classic BPF that seccomp accepts. The filters are copied before the kernel has checked them,
 * so nothing here trusts an instruction. */
#include "filters.h"

#include <asm/unistd.h>
#include <linux/audit.h>
#include <linux/seccomp.h>

struct machine {
    uint32_t accumulator;
    uint32_t index;
    uint32_t words[BPF_MEMWORDS];
    struct seccomp_data data;
};

static uint32_t load(const struct machine *machine, struct sock_filter instruction)
{
    uint32_t word = 0;
    switch (BPF_MODE(instruction.code)) {
    case BPF_ABS:
        if (instruction.k <= sizeof machine->data - sizeof word)
            __builtin_memcpy(&word, (const char *)&machine->data + instruction.k, sizeof word);
        return word;
    case BPF_MEM:
        return machine->words[instruction.k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof machine->data;
    default:
        return instruction.k;
    }
}

static uint32_t calculate(uint32_t operation, uint32_t left, uint32_t right)
{
    switch (operation) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return right ? left / right : 0;
    case BPF_OR:
        return left | right;
    case BPF_AND:
        return left & right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << right % 32;
    case BPF_RSH:
        return left >> right % 32;
    default:
        return -left;
    }
}

/* Returns how many instructions to skip. */
static uint32_t jump(struct sock_filter instruction, uint32_t left, uint32_t right)
{
    switch (BPF_OP(instruction.code)) {
    case BPF_JEQ:
        return left == right ? instruction.jt : instruction.jf;
    case BPF_JGT:
        return left > right ? instruction.jt : instruction.jf;
    case BPF_JGE:
        return left >= right ? instruction.jt : instruction.jf;
    case BPF_JSET:
        return left & right ? instruction.jt : instruction.jf;
    default:
        return instruction.k;
    }
}

/* Returns the filter's verdict. The kernel will refuse to install a filter that runs past its end, so such a filter
 * allows everything. */
static uint32_t run_filter(struct machine *machine, const struct sock_filter *code, uint32_t length)
{
    machine->accumulator = machine->index = 0;
    for (uint64_t next = 0; next < length;) {
        const struct sock_filter instruction = code[next++];
        uint32_t operand = BPF_SRC(instruction.code) == BPF_X ? machine->index : instruction.k;
        switch (BPF_CLASS(instruction.code)) {
        case BPF_LD:
            machine->accumulator = load(machine, instruction);
            break;
        case BPF_LDX:
            machine->index = load(machine, instruction);
            break;
        case BPF_ST:
            machine->words[instruction.k % BPF_MEMWORDS] = machine->accumulator;
            break;
        case BPF_STX:
            machine->words[instruction.k % BPF_MEMWORDS] = machine->index;
            break;
        case BPF_ALU:
            machine->accumulator = calculate(BPF_OP(instruction.code), machine->accumulator, operand);
            break;
        case BPF_JMP:
            next += jump(instruction, machine->accumulator, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(instruction.code) == BPF_A ? machine->accumulator : instruction.k;
        default:
            if (BPF_MISCOP(instruction.code) == BPF_TAX)
                machine->index = machine->accumulator;
            else
                machine->accumulator = machine->index;
        }
    }
    return SECCOMP_RET_ALLOW;
}

/* A trap kills too, since the runtime has SIGSYS blocked. */
static bool is_deadly(uint32_t verdict)
{
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    return action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_TRACE &&
           action != SECCOMP_RET_USER_NOTIF && action != SECCOMP_RET_ERRNO;
}

bool filters_would_kill(const struct filters *filters, int64_t number, const int64_t arguments[6])
{
    uint32_t size = __atomic_load_n(&filters->size, __ATOMIC_ACQUIRE);
    if (filters->forbids_all || !size)
        return filters->forbids_all;
    struct machine machine = {.data = {(int32_t)number, AUDIT_ARCH_X86_64, (uint64_t)__builtin_return_address(0)}};
    __builtin_memcpy(machine.data.args, arguments, sizeof machine.data.args);
    for (uint32_t start = 0; start < size; start += 1 + filters->code[start].k)
        if (is_deadly(run_filter(&machine, &filters->code[start + 1], filters->code[start].k)))
            return true;
    return false;
}

void filters_add(struct filters *filters, const struct sock_fprog *program)
{
    uint32_t size = filters->size;
    if (!program || size + 1 + program->len > FILTER_ROOM) {
        filters->forbids_all = true;
    } else {
        filters->code[size].k = program->len;
        __builtin_memcpy(&filters->code[size + 1], program->filter, program->len * sizeof *program->filter);
        __atomic_store_n(&filters->size, size + 1 + program->len, __ATOMIC_RELEASE);
    }
    const int64_t set_mask = 2;
    uint64_t mask = 0;
    filters->forbids_slow_path = filters_would_kill(
        filters, __NR_rt_sigprocmask, (const int64_t[6]){set_mask, (int64_t)&mask, (int64_t)&mask, sizeof mask});
}
