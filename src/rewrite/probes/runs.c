/* Finds runs by following each register through a block as an unknown value plus a constant. An instruction that
 * sets a register in any other manner makes a new unknown. An address depends only on unknowns, and the probe may
 * log any register that holds one, before the access or after it:
 *
 *     mov  8(%rdi), %rax        rdi = A         reads A + 8
 *     add  $16, %rdi            rdi = A + 16
 *     mov  (%rdi), %rcx                         reads A + 16
 *     mov  (%rax), %rdx         rax = B         reads B
 *
 * Here one probe, anywhere behind the first instruction, logs rdi and rax for all three accesses. A run grows until
 * no such place is left, or it needs more registers than a probe can log. */
#include "rewrite/probes/runs.h"

#include "binary/x86/sequences.h"
#include "rewrite/probes/gates.h"
#include "runtime/abi/config.h"

#include <string.h>

enum {
    MAX_RUN = 40,         /* instructions; their steps must be few enough to count in a byte */
    MAX_OPEN_RUN = 16,    /* instructions; each successor describes them again */
    MAX_OFFSET = 1 << 24, /* a register with a larger constant becomes a new unknown */
};

/* The work on one block. */
struct cutter {
    const struct program *program;
    const struct block *block;
    uint32_t index; /* of the block in the copy */
    struct plan_function *function;
    struct memory_tracing *tracing;
    VECTOR(struct instruction_state) states; /* followed by one with the state behind the last instruction */
    size_t own;                              /* the index of the block's first instruction; an open run's come before */
    size_t end;                              /* the index behind the last one that is to be logged */
    uint32_t unknown_count;
    uint8_t traits;  /* of the next run */
    uint32_t logged; /* bytes since the last check of the buffer */
};

/* A run in the making, of the block's instructions from `first` up to `end`. */
struct run {
    size_t first;
    size_t end;
    uint64_t places; /* a bit for each instruction from `first` on, before which the probe could stand */
    uint32_t unknowns[ENTRY_MAX_VALUES]; /* those that its addresses need */
    uint32_t count;                      /* of `unknowns` */
};

static void follow_registers(struct cutter *cutter, const struct open_run *head)
{
    struct instruction_state *end = cutter->states.items + cutter->states.count;
    struct symbolic_value *now = end->registers;
    uint32_t unknowns = head ? head->unknown_count : X86_REGISTERS;
    for (uint32_t reg = 0; reg < X86_REGISTERS; reg++)
        now[reg] = head ? head->registers[reg] : (struct symbolic_value){reg, 0};
    for (struct instruction_state *state = cutter->states.items + cutter->own; state < end; state++) {
        const struct x86_effects *effects = &state->effects;
        memcpy(state->registers, now, sizeof state->registers);
        now[X86_RSP].offset += effects->stack_change;
        x86_state changes = effects->changes;
        if (effects->sum_register != X86_NO_REGISTER) {
            int64_t offset = (int64_t)now[effects->sum_source].offset + effects->sum_constant;
            now[effects->sum_register] = (struct symbolic_value){now[effects->sum_source].unknown, (int32_t)offset};
            changes |= llabs(offset) < MAX_OFFSET ? 0 : x86_state_of(effects->sum_register);
        }
        if (state->instruction.reads == X86_EVERYTHING)
            changes = X86_ALL_REGISTERS;
        for (; changes; changes &= changes - 1)
            now[__builtin_ctz(changes)] = (struct symbolic_value){unknowns++, 0};
    }
    cutter->unknown_count = unknowns;
}

static void find_live_registers(struct cutter *cutter, const struct graph *graph)
{
    const struct block *block = cutter->block;
    struct instruction_state *state = cutter->states.items + cutter->states.count;
    x86_state live = block->flow == X86_INDIRECT_JUMP ? X86_EVERYTHING : 0;
    for (uint32_t i = 0; i < block->edge_count; i++)
        live |= graph_live_at(graph, block_edges(graph, block)[i].target);
    state->live = cutter->states.count == cutter->own ? block->live : live;
    while (state-- > cutter->states.items + cutter->own)
        state->live = live = state->instruction.reads | (live & ~state->instruction.overwrites);
}

static void read_block(struct cutter *cutter, const struct graph *graph, struct block_part part)
{
    const struct block *block = cutter->block;
    struct span code = program_code_at(cutter->program, block->address);
    cutter->own = part.head ? part.head->states.count : 0;
    cutter->end = cutter->own + part.count;
    size_t count = cutter->own + (part.count ? block->instruction_count : 0);
    vector_reserve(&cutter->states, count + 1);
    if (part.head)
        memcpy(cutter->states.items, part.head->states.items, cutter->own * sizeof *cutter->states.items);
    cutter->states.count = cutter->own;
    uint64_t address = block->address;
    while (cutter->states.count < count) {
        struct instruction_state *state = &cutter->states.items[cutter->states.count++];
        x86_decode(code, address, &state->instruction);
        x86_decode_effects(code, address, &state->effects);
        address += state->instruction.outline.size;
    }
    cutter->states.items[count] = (struct instruction_state){.instruction.outline.address = address};
    follow_registers(cutter, part.head);
    find_live_registers(cutter, graph);
}

static uint8_t register_holding(const struct instruction_state *state, uint32_t unknown)
{
    for (uint32_t reg = 0; reg < X86_REGISTERS; reg++)
        if (state->registers[reg].unknown == unknown)
            return (uint8_t)reg;
    return X86_NO_REGISTER;
}

/* The unknown's index among the run's, or the run's `count` if it is not among them. */
static uint32_t index_of_unknown(const struct run *run, uint32_t unknown)
{
    uint32_t place = 0;
    while (place < run->count && run->unknowns[place] != unknown)
        place++;
    return place;
}

/* Adds the register's unknown to the run, and drops the places at which no register holds it. Returns false if the
 * run cannot take it. */
static bool need_register(const struct cutter *cutter, const struct instruction_state *state, uint8_t reg,
                          struct run *run)
{
    if (reg == X86_NO_REGISTER || index_of_unknown(run, state->registers[reg].unknown) < run->count)
        return true;
    if (run->count == ENTRY_MAX_VALUES)
        return false;
    uint32_t unknown = run->unknowns[run->count++] = state->registers[reg].unknown;
    for (uint64_t places = run->places; places; places &= places - 1)
        if (register_holding(&cutter->states.items[run->first + (size_t)__builtin_ctzll(places)], unknown) ==
            X86_NO_REGISTER)
            run->places &= ~(places & -places);
    return run->places;
}

/* The run's places from which the probe can be chosen: those inside it, and the block's start. */
static uint64_t usable_places(const struct cutter *cutter, const struct run *run)
{
    return run->places & ((UINT64_C(2) << (max_u64(run->end - 1, cutter->own) - run->first)) - 1);
}

/* Adds the next instruction to the run, if a place for the probe is left inside the run. A dispatch can have a probe
 * only at its start, since its copy differs from the original; so it is always one run, and accesses that do not fit
 * are recorded as unknown. */
static bool try_extend(const struct cutter *cutter, struct run *run)
{
    const struct instruction_state *state = &cutter->states.items[run->end];
    struct run longer = *run;
    bool is_dispatch = cutter->block->table != NO_INDEX;
    bool fits = !state->effects.repeats;
    for (size_t i = 0; fits && i < state->effects.access_count; i++)
        fits = need_register(cutter, state, state->effects.accesses[i].base, &longer) &&
               need_register(cutter, state, state->effects.accesses[i].index, &longer);
    longer.end++;
    if (fits && usable_places(cutter, &longer))
        *run = longer;
    else if (is_dispatch)
        run->end++;
    return run->end == longer.end;
}

static void add_step(const struct cutter *cutter, struct trace_step step)
{
    vector_push(&cutter->tracing->steps, step);
    vector_last(&cutter->tracing->runs)->step_count++;
}

static uint32_t offset_of(const struct cutter *cutter, uint64_t address)
{
    return (uint32_t)(address - cutter->program->image->base);
}

static void add_fetch(const struct cutter *cutter, const struct x86_outline *outline)
{
    static const uint8_t flows[X86_UNMOVABLE + 1] = {[X86_JUMP] = FETCH_JUMP,
                                                     [X86_BRANCH] = FETCH_BRANCH,
                                                     [X86_CALL] = FETCH_CALL,
                                                     [X86_INDIRECT_JUMP] = FETCH_INDIRECT_JUMP,
                                                     [X86_INDIRECT_CALL] = FETCH_INDIRECT_CALL,
                                                     [X86_SYSTEM_CALL] = FETCH_SYSTEM_CALL,
                                                     [X86_RETURN] = FETCH_RETURN};
    struct trace_run *described = vector_last(&cutter->tracing->runs);
    described->instructions++;
    described->last_fetch = described->step_count;
    described->target = x86_is_direct(outline) ? offset_of(cutter, outline->target) : 0;
    add_step(cutter, (struct trace_step){(int32_t)offset_of(cutter, outline->address), outline->size, ACCESS_FETCH,
                                         flows[outline->flow], .base = TERM_MODULE});
}

/* Adds the steps for one access. The caller has set `step.base` and `step.index`, and `constant` is what must be
 * added to the logged values. */
static void add_access(const struct cutter *cutter, const struct x86_access *access, struct trace_step step,
                       int64_t constant)
{
    constant += access->displacement - (access->is_rip_relative ? (int64_t)cutter->program->image->base : 0);
    step.base = access->is_rip_relative ? TERM_MODULE : step.base;
    step.segment = access->uses_fs ? TERM_FS : TERM_ZERO;
    step.shift = access->shift;
    step.size = access->size;
    step.displacement = (int32_t)constant;
    step.type = access->reads ? ACCESS_LOAD : (access->writes ? ACCESS_STORE : ACCESS_PREFETCH);
    add_step(cutter, fits_i32(constant) ? step : (struct trace_step){.type = ACCESS_UNKNOWN});
    step.type = ACCESS_STORE;
    if (access->reads && access->writes && fits_i32(constant))
        add_step(cutter, step);
}

/* A probe in the making. For each of the run's unknowns, `registers` names a register that holds it, and `offsets`
 * has that register's constant. */
struct probe {
    x86_log registers;
    int32_t offsets[ENTRY_MAX_VALUES];
    const struct instruction_state *before; /* the instruction before which it stands */
    uint8_t scratch;
};

/* Expresses `reg << shift` by a logged value: sets `term` to that value's place, and adds the difference to
 * `constant`. Returns false if the probe does not log the register's unknown. */
static bool find_term(const struct run *run, const struct probe *probe, const struct instruction_state *state,
                      uint8_t reg, uint8_t shift, uint8_t *term, int64_t *constant)
{
    if (reg == X86_NO_REGISTER)
        return true;
    uint32_t place = index_of_unknown(run, state->registers[reg].unknown);
    if (place == run->count)
        return false;
    *term = (uint8_t)(TERM_FIRST_VALUE + place);
    *constant += ((int64_t)state->registers[reg].offset - probe->offsets[place]) * (1 << shift);
    return true;
}

static void add_instruction(const struct cutter *cutter, const struct run *run, const struct probe *probe,
                            const struct instruction_state *state)
{
    bool has_unknown = state->effects.has_other_accesses;
    add_fetch(cutter, &state->instruction.outline);
    for (const struct x86_access *access = state->effects.accesses;
         access < state->effects.accesses + state->effects.access_count; access++) {
        struct trace_step step = {0};
        int64_t constant = 0;
        if (!state->effects.repeats && find_term(run, probe, state, access->base, 0, &step.base, &constant) &&
            find_term(run, probe, state, access->index, access->shift, &step.index, &constant))
            add_access(cutter, access, step, constant);
        else
            has_unknown = true;
    }
    if (has_unknown)
        add_step(cutter, (struct trace_step){.type = ACCESS_UNKNOWN});
}

/* If the branch goes to a PLT stub, adds the stub's fetches and its load to the current run. The PLT never moves, so
 * it has no probes of its own. */
static void add_linkage_stub(const struct cutter *cutter, const struct x86_outline *branch)
{
    struct span code = program_code_at(cutter->program, branch->target);
    struct plt_stub stub;
    struct x86_outline jump = {0};
    if ((branch->flow != X86_CALL && branch->flow != X86_JUMP) ||
        !program_read_stub(cutter->program, branch->target, &stub))
        return;
    for (uint64_t address = branch->target; address <= stub.jump && x86_decode_outline(code, address, &jump);
         address += jump.size)
        add_fetch(cutter, &jump);
    add_step(cutter, (struct trace_step){(int32_t)offset_of(cutter, jump.target), 8, ACCESS_LOAD, .base = TERM_MODULE});
}

/* A dead register that the probe may overwrite, or X86_NO_REGISTER. Callee-saved registers never qualify, since the
 * unwinder and landing pads may need them. */
static uint8_t free_register(const struct instruction_state *state, x86_state logged)
{
    x86_state free = X86_CALLER_SAVED & ~state->live & ~logged;
    return free ? (uint8_t)__builtin_ctz(free) : X86_NO_REGISTER;
}

static struct probe probe_before(const struct run *run, const struct instruction_state *state)
{
    struct probe probe = {.registers = (x86_log)run->count << 32, .before = state};
    x86_state logged = 0;
    for (uint32_t i = 0; i < run->count; i++)
        logged |= x86_state_of(register_holding(state, run->unknowns[i]));
    probe.scratch = free_register(state, logged);
    for (uint32_t i = 0; i < run->count; i++) {
        uint8_t reg = register_holding(state, run->unknowns[i]) % X86_REGISTERS;
        probe.registers |= (x86_log)reg << 4 * i;
        probe.offsets[i] = state->registers[reg].offset -
                           (reg == X86_RSP && probe.scratch == X86_NO_REGISTER ? X86_BORROWED_DEPTH : 0);
    }
    return probe;
}

/* Chooses the run's first place that has a dead register; failing that, its first place. */
static struct probe choose_probe(const struct cutter *cutter, const struct run *run)
{
    const struct instruction_state *states = cutter->states.items + run->first;
    uint64_t places = usable_places(cutter, run);
    struct probe first = probe_before(run, &states[__builtin_ctzll(places)]);
    for (; places; places &= places - 1) {
        struct probe probe = probe_before(run, &states[__builtin_ctzll(places)]);
        if (probe.scratch != X86_NO_REGISTER)
            return probe;
    }
    return first;
}

/* Inserts a probe at `origin`, and opens the description of its run, to which add_step then adds. */
static void begin_run(struct cutter *cutter, uint64_t origin, x86_log registers, uint8_t scratch, uint8_t traits)
{
    struct memory_tracing *tracing = cutter->tracing;
    struct item item = {.kind = ITEM_LOG,
                        .origin = origin,
                        .log = {.registers = registers, .run = (uint32_t)tracing->runs.count, .scratch = scratch}};
    (cutter->block->table == NO_INDEX ? plan_insert : plan_prepend)(cutter->function, cutter->index, item);
    vector_push(&tracing->runs,
                (struct trace_run){.first_step = (uint32_t)tracing->steps.count, .traits = traits | cutter->traits});
    cutter->traits = traits & RUN_STARTS_REPEAT ? cutter->traits : 0;
    cutter->logged += entry_size((uint32_t)(registers >> 32));
}

/* The places for the probe of a run that comes from earlier blocks. Those have been executed to their ends, so they
 * must be logged before anything can fault. */
static uint64_t places_before_fault(const struct cutter *cutter, size_t first, size_t most)
{
    size_t last = cutter->own;
    while (last < first + most && !cutter->states.items[last].effects.may_fault)
        last++;
    return (UINT64_C(2) << (last - first)) - (UINT64_C(1) << (cutter->own - first));
}

/* The longest run that starts at instruction `first`. */
static struct run find_run(const struct cutter *cutter, size_t first)
{
    size_t most = min_u64(cutter->end - first, MAX_RUN);
    uint64_t places = first < cutter->own ? places_before_fault(cutter, first, most) : (UINT64_C(2) << most) - 1;
    struct run run = {first, first, cutter->block->table == NO_INDEX ? places : places & -places};
    while (run.end < first + most && try_extend(cutter, &run))
        ;
    return run;
}

/* Leaves the run open, if it ends the block and its probe could stand behind that. */
static bool try_leave_open(const struct cutter *cutter, const struct run *run, struct open_run *rest)
{
    size_t count = run->end - run->first;
    if (run->end != cutter->states.count || count > MAX_OPEN_RUN || !(run->places >> count & 1))
        return false;
    *rest = (struct open_run){.unknown_count = cutter->unknown_count, .traits = cutter->traits};
    memcpy(rest->registers, cutter->states.items[run->end].registers, sizeof rest->registers);
    vector_reserve(&rest->states, count);
    for (size_t i = run->first; i < run->end; i++)
        vector_push(&rest->states, cutter->states.items[i]);
    return true;
}

/* Adds the longest run that starts at instruction `first`, or leaves it open in `rest` unless that is NULL. Returns the
 * index of the instruction behind it. */
static size_t add_run(struct cutter *cutter, size_t first, struct open_run *rest)
{
    struct run run = find_run(cutter, first);
    if (rest && try_leave_open(cutter, &run, rest))
        return run.end;
    struct probe probe = choose_probe(cutter, &run);
    begin_run(cutter, probe.before->instruction.outline.address, probe.registers, probe.scratch, 0);
    for (size_t i = first; i < run.end; i++)
        add_instruction(cutter, &run, &probe, &cutter->states.items[i]);
    add_linkage_stub(cutter, &cutter->states.items[run.end - 1].instruction.outline);
    return run.end;
}

/* Logs rcx, rsi and rdi before and behind a `rep` instruction. From the differences, the reader gets the number of
 * rounds and their direction. */
static void add_repeat(struct cutter *cutter, const struct instruction_state *state)
{
    const x86_log registers = (x86_log)3 << 32 | X86_RDI << 8 | X86_RSI << 4 | X86_RCX;
    const struct x86_outline *outline = &state->instruction.outline;
    begin_run(cutter, outline->address, registers, X86_NO_REGISTER, RUN_STARTS_REPEAT);
    begin_run(cutter, x86_end(outline), registers, X86_NO_REGISTER, RUN_ENDS_REPEAT);
    add_fetch(cutter, outline);
    for (const struct x86_access *access = state->effects.accesses;
         access < state->effects.accesses + state->effects.access_count; access++)
        add_access(cutter, access, (struct trace_step){.base = TERM_FIRST_VALUE + (access->base == X86_RSI ? 1 : 2)},
                   0);
}

/* Whether the instruction sets rsp in another manner than a function does to open or close its stack frame. */
static bool switches_stack(const struct instruction_state *state)
{
    const struct x86_effects *effects = &state->effects;
    if (effects->sum_register == X86_RSP)
        return effects->sum_source != X86_RSP && effects->sum_source != X86_RBP;
    return state->instruction.operation == X86_MOVE && (effects->changes & x86_state_of(X86_RSP));
}

/* Calls the slow path before each instruction that uses GS, so that the runtime can give that register up first. */
static void announce_uses_of_gs(const struct cutter *cutter)
{
    for (size_t i = cutter->own; i < cutter->states.count; i++) {
        const struct instruction_state *state = &cutter->states.items[i];
        struct item item = {.kind = ITEM_MEMORY_SLOW_PATH,
                            .origin = state->instruction.outline.address,
                            .slow_path.reason = SLOW_PATH_BEFORE_USE_OF_GS};
        if (state->effects.uses_gs)
            (cutter->block->table == NO_INDEX ? plan_insert : plan_prepend)(cutter->function, cutter->index, item);
    }
}

struct logged_block log_block(const struct run_logger *logger, struct block_part part, struct open_run *rest)
{
    struct cutter cutter = {logger->program, &logger->graph->blocks.items[part.block],
                            part.copy,       logger->function,
                            logger->tracing, .traits = part.head ? part.head->traits : part.traits};
    read_block(&cutter, logger->graph, part);
    bool switches = false;
    vector_for_each (state, &cutter.states)
        switches |= switches_stack(state);
    for (size_t next = 0; next < cutter.end;) {
        if (cutter.states.items[next].effects.repeats && cutter.block->table == NO_INDEX)
            add_repeat(&cutter, &cutter.states.items[next++]);
        else
            next = add_run(&cutter, next, switches ? NULL : rest);
        if (cutter.logged > MAX_UNCHECKED && next < cutter.end) {
            const struct instruction_state *state = &cutter.states.items[next];
            insert_keeping_flags(cutter.function, part.copy,
                                 (struct item){.kind = ITEM_CHECK_BUFFER, .origin = state->instruction.outline.address},
                                 state->live);
            cutter.logged = 0;
        }
    }
    announce_uses_of_gs(&cutter);
    if (switches)
        vector_last(&cutter.tracing->runs)->traits |= RUN_SWITCHES_STACK;
    vector_deinit(&cutter.states);
    return (struct logged_block){cutter.logged, switches};
}
