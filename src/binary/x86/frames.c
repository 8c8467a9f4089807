/* Runs code symbolically. Each instruction is visited once, with the state of the first path that reaches it. One path
 * is enough, since sound code has the same stack frame at an instruction however it got there. */
#include "binary/x86/frames.h"

#include "base/map.h"
#include "base/numbers.h"
#include "base/vector.h"
#include "binary/x86/accesses.h"

enum {
    MAX_INSTRUCTIONS = 20000,
    MAX_STORES = 32,
    LEAVE_OPCODE = 0xc9,
    WORD = 8,
    STACK_ALIGNMENT = 16,
};

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_SUM,    /* what `base` held at the start, plus `offset` */
    VALUE_LOADED, /* the word that lay at that sum at the start */
};

struct value {
    uint8_t kind;
    uint8_t base;
    int32_t offset;
};

struct store {
    struct value address;
    struct value value;
    uint16_t size;
};

struct path {
    uint64_t address;
    struct value registers[X86_REGISTERS];
    struct value stack_at_call;      /* the highest rsp at any call */
    struct store stores[MAX_STORES]; /* the oldest first */
    uint8_t store_count;
    bool has_lost_stores;
    bool follows_call; /* only padding has come since a call, which may never return */
};

struct search {
    struct span code;
    struct span got;
    uint64_t target;      /* the address to reach; zero to look for returns */
    bool ends_at_padding; /* padding behind a call ends a path */
    VECTOR(struct path) branches;
    VECTOR(struct path) behind_calls; /* followed last, so that one that is no real path meets the real ones */
    struct map depths;                /* by address: rsp there, packed */
    struct path result;               /* the first that got to the target, or to a return */
    bool has_result;
    bool failed;
};

static struct value plus(struct value value, int64_t constant)
{
    if (value.kind != VALUE_SUM || !fits_i32(value.offset + constant))
        return constant ? (struct value){0} : value;
    return (struct value){VALUE_SUM, value.base, (int32_t)(value.offset + constant)};
}

static uint64_t packed(struct value value)
{
    return UINT64_C(1) << 48 | (uint64_t)value.kind << 40 | (uint64_t)value.base << 32 | (uint32_t)value.offset;
}

static struct value address_of(const struct path *path, const struct x86_access *access)
{
    if (access->base >= X86_REGISTERS || access->index != X86_NO_REGISTER || access->uses_fs)
        return (struct value){0};
    return plus(path->registers[access->base], access->displacement);
}

static struct value load(const struct path *path, struct value address)
{
    if (address.kind != VALUE_SUM || path->has_lost_stores)
        return (struct value){0};
    for (const struct store *store = path->stores + path->store_count; store-- > path->stores;) {
        int64_t distance = (int64_t)address.offset - store->address.offset;
        if (store->address.base == address.base && distance > -WORD && distance < store->size)
            return distance == 0 && store->size == WORD ? store->value : (struct value){0};
    }
    return (struct value){VALUE_LOADED, address.base, address.offset};
}

/* Only stores through rsp and rbp, or through the register from which rsp was set, are taken to reach the stack frame.
 */
static void note_store(struct path *path, struct store store)
{
    uint8_t base = store.address.base;
    struct value stack = path->registers[X86_RSP];
    bool is_on_stack = base == X86_RSP || base == X86_RBP || (stack.kind == VALUE_SUM && base == stack.base);
    if (store.address.kind != VALUE_SUM || !is_on_stack)
        return;
    uint8_t kept = 0;
    for (size_t i = 0; i < path->store_count; i++)
        if (packed(path->stores[i].address) != packed(store.address) || path->stores[i].size > store.size)
            path->stores[kept++] = path->stores[i];
    path->has_lost_stores |= kept == MAX_STORES;
    if (kept < MAX_STORES)
        path->stores[kept++] = store;
    path->store_count = kept;
}

static bool is_whole_register(const struct x86_operand *operand)
{
    return operand->kind == X86_OPERAND_REGISTER && operand->size == WORD && operand->base < X86_REGISTERS;
}

static void forget_registers(struct path *path, x86_state registers)
{
    for (uint32_t reg = 0; reg < X86_REGISTERS; reg++)
        if (registers & 1U << reg)
            path->registers[reg] = (struct value){0};
}

/* Applies an instruction that is no call or return. */
static void execute(struct path *path, const struct x86_instruction *instruction, const struct x86_effects *effects)
{
    struct value *registers = path->registers;
    bool is_move = instruction->operation == X86_MOVE;
    const struct x86_operand *stored = is_move ? &instruction->source : &instruction->destination;
    bool copies_register = (is_move || effects->stack_change == -WORD) && is_whole_register(stored);
    bool fills_register = (is_move || effects->stack_change == WORD) && is_whole_register(&instruction->destination) &&
                          effects->access_count == 1 && effects->accesses[0].size == WORD;
    struct value loaded = fills_register ? load(path, address_of(path, &effects->accesses[0])) : (struct value){0};
    bool is_sum = effects->sum_register != X86_NO_REGISTER;
    struct value sum = is_sum ? plus(registers[effects->sum_source], effects->sum_constant) : (struct value){0};
    for (const struct x86_access *access = effects->accesses; access < effects->accesses + effects->access_count;
         access++)
        if (access->writes)
            note_store(path,
                       (struct store){address_of(path, access),
                                      copies_register ? registers[stored->base] : (struct value){0}, access->size});
    registers[X86_RSP] = plus(registers[X86_RSP], effects->stack_change);
    forget_registers(path, effects->changes);
    if (is_sum)
        registers[effects->sum_register] = sum;
    if (fills_register)
        registers[instruction->destination.base] = loaded;
}

static void execute_leave(struct path *path)
{
    path->registers[X86_RSP] = plus(path->registers[X86_RBP], WORD);
    path->registers[X86_RBP] = load(path, path->registers[X86_RBP]);
}

static void note_call(struct path *path)
{
    struct value stack = path->registers[X86_RSP];
    struct value *highest = &path->stack_at_call;
    if (highest->kind != VALUE_SUM ||
        (stack.kind == VALUE_SUM && stack.base == highest->base && stack.offset > highest->offset))
        *highest = stack;
    forget_registers(path, X86_CALLER_SAVED);
    path->follows_call = true;
}

/* A call that never returns is followed by some other function, whose return would seem to be ours. But the stack is
 * aligned at a call, so our own return address lies an odd number of words above it. */
static bool is_own_return(const struct path *path)
{
    struct value stack = path->registers[X86_RSP];
    int64_t distance = (int64_t)stack.offset - path->stack_at_call.offset;
    return path->stack_at_call.kind != VALUE_SUM || path->stack_at_call.base != stack.base ||
           distance % STACK_ALIGNMENT == WORD;
}

static void take_return(struct search *search, const struct path *path)
{
    struct value stack = path->registers[X86_RSP];
    if (search->target || stack.kind != VALUE_SUM || !is_own_return(path))
        return;
    /* If the return address was replaced, this is a jump to who knows where. */
    if (packed(load(path, stack)) != packed((struct value){VALUE_LOADED, stack.base, stack.offset}))
        return;
    search->failed |= search->has_result && packed(stack) != packed(search->result.registers[X86_RSP]);
    if (!search->has_result)
        search->result = *path;
    search->has_result = true;
}

/* Whether the path is the first to get to its instruction. */
static bool arrives_first(struct search *search, const struct path *path)
{
    uint64_t *depth = map_at(&search->depths, path->address & INT64_MAX);
    uint64_t own = packed(path->registers[X86_RSP]);
    if (*depth) {
        bool varies = *depth == packed((struct value){0}) || path->registers[X86_RSP].kind == VALUE_UNKNOWN;
        search->failed |= *depth != own && (varies || !path->follows_call);
        return false;
    }
    *depth = own;
    search->failed |= search->depths.count > MAX_INSTRUCTIONS;
    if (search->target && path->address == search->target) {
        search->result = *path;
        search->has_result = true;
    }
    return !search->failed;
}

/* Takes the path over one instruction. Returns false if it ends there, or goes on later. */
static bool step(struct search *search, struct path *path)
{
    struct x86_instruction instruction;
    struct x86_effects effects;
    const struct x86_outline *outline = &instruction.outline;
    if (!in_range(path->address, search->code.address, search->code.size) ||
        !x86_decode(search->code, path->address, &instruction) ||
        !x86_decode_effects(search->code, path->address, &effects))
        return false;
    bool is_leave = search->code.bytes[path->address - search->code.address] == LEAVE_OPCODE;
    path->follows_call &= x86_is_padding(outline);
    path->address = x86_end(outline);
    if (x86_is_call(outline->flow)) {
        note_call(path);
        if (outline->flow == X86_INDIRECT_CALL || outline->target != path->address) /* else it only pushes */
            vector_push(&search->behind_calls, *path);
        return false;
    }
    if (outline->flow == X86_RETURN || (outline->flow == X86_INDIRECT_JUMP && x86_has_rip_operand(outline) &&
                                        in_range(outline->target, search->got.address, search->got.size)))
        take_return(search, path);
    if (is_leave)
        execute_leave(path);
    else
        execute(path, &instruction, &effects);
    if (outline->flow == X86_BRANCH || outline->flow == X86_JUMP) {
        vector_push(&search->branches, *path);
        vector_last(&search->branches)->address = outline->target;
    }
    if (outline->flow == X86_SYSTEM_CALL) { /* it may be `exit`, so only a function's own bounds make it safe to pass */
        forget_registers(path, x86_state_of(X86_RAX) | x86_state_of(X86_RCX) | x86_state_of(X86_R11));
        return search->target && !search->ends_at_padding;
    }
    return (outline->flow == X86_NEXT || outline->flow == X86_BRANCH) && !(outline->traits & X86_IS_BREAKPOINT) &&
           !(search->ends_at_padding && path->follows_call);
}

static bool run(struct search *search, uint64_t start, bool is_in_call)
{
    struct path path = {.address = start};
    for (uint32_t reg = 0; reg < X86_REGISTERS; reg++)
        path.registers[reg] = (struct value){VALUE_SUM, (uint8_t)reg};
    path.stack_at_call = is_in_call ? path.registers[X86_RSP] : (struct value){0};
    vector_push(&search->branches, path);
    while (!search->failed && search->branches.count + search->behind_calls.count) {
        path = search->branches.count ? search->branches.items[--search->branches.count]
                                      : search->behind_calls.items[--search->behind_calls.count];
        while (arrives_first(search, &path) && step(search, &path))
            continue;
    }
    vector_deinit(&search->branches);
    vector_deinit(&search->behind_calls);
    map_deinit(&search->depths);
    return search->has_result && !search->failed;
}

static bool is_callee_saved(uint32_t reg)
{
    return reg != X86_RSP && !(X86_CALLER_SAVED & 1U << reg);
}

bool x86_frame_from_exits(struct span code, uint64_t address, bool is_in_call, struct span got, struct x86_frame *frame)
{
    struct search search = {.code = code, .got = got};
    if (!run(&search, address, is_in_call))
        return false;
    struct value cfa = plus(search.result.registers[X86_RSP], WORD);
    *frame = (struct x86_frame){cfa.base, cfa.offset};
    for (uint32_t reg = 0; reg < X86_REGISTERS; reg++) {
        struct value value = is_callee_saved(reg) ? search.result.registers[reg] : (struct value){0};
        bool is_in_red_zone = value.base == X86_RSP && value.offset < 0; /* which a sample does not copy */
        if (value.kind == VALUE_SUM && !value.offset)
            frame->saved[reg] = (struct x86_saved_register){X86_IS_IN_REGISTER, value.base};
        else if (value.kind == VALUE_LOADED && value.base == cfa.base && !is_in_red_zone &&
                 fits_i32((int64_t)value.offset - cfa.offset))
            frame->saved[reg] = (struct x86_saved_register){X86_IS_IN_FRAME, value.offset - cfa.offset};
    }
    return cfa.kind == VALUE_SUM && (cfa.base != X86_RSP || cfa.offset >= WORD);
}

/* Whether the value is an address on the stack, no higher than the return address and within 1 GiB of it. */
static bool is_in_frame(struct value value)
{
    return value.kind == VALUE_SUM && value.base == X86_RSP && value.offset <= 0 && value.offset > INT32_MIN / 2;
}

static struct x86_saved_register find_saved(const struct path *path, uint8_t reg)
{
    const uint64_t wanted = packed((struct value){VALUE_SUM, reg});
    for (const struct store *store = path->stores; store < path->stores + path->store_count; store++)
        if (is_in_frame(store->address) && store->address.offset >= path->registers[X86_RSP].offset &&
            packed(load(path, store->address)) == wanted)
            return (struct x86_saved_register){X86_IS_IN_FRAME, store->address.offset - WORD};
    /* A loop may change the register further on, but not before it has saved it. */
    return (struct x86_saved_register){packed(path->registers[reg]) == wanted ? X86_IS_IN_REGISTER : X86_IS_LOST, reg};
}

bool x86_frame_from_entry(struct span function, uint64_t address, struct x86_frame *frame)
{
    struct search search = {.code = function, .target = address};
    if (!run(&search, function.address, false) || !is_in_frame(search.result.registers[X86_RSP]))
        return false;
    *frame = (struct x86_frame){X86_RSP, WORD - search.result.registers[X86_RSP].offset};
    for (uint32_t reg = 0; reg < X86_REGISTERS; reg++)
        if (is_callee_saved(reg))
            frame->saved[reg] = find_saved(&search.result, (uint8_t)reg);
    return true;
}

bool x86_frame_pointer_distance(struct span function, uint64_t address, int32_t *distance)
{
    struct search search = {.code = function, .target = address};
    const struct value *registers = search.result.registers;
    if (!run(&search, function.address, false) || !is_in_frame(registers[X86_RSP]) || !is_in_frame(registers[X86_RBP]))
        return false;
    *distance = registers[X86_RBP].offset - registers[X86_RSP].offset;
    return true;
}

bool x86_leads_to(struct span code, uint64_t entry, uint64_t address)
{
    return run(&(struct search){.code = code, .target = address, .ends_at_padding = true}, entry, false);
}
