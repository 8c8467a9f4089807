/* Within a block, each register is followed as an unknown value plus a constant. An address needs only the unknowns,
 * and any register that holds one will do, before the access or after it. */
#include "rewrite/probes/runs.h"

#include "binary/x86/accesses.h"
#include "binary/x86/sequences.h"
#include "rewrite/probes/gates.h"
#include "runtime/abi/config.h"

#include <string.h>

enum {
    MAX_RUN = 40, /* instructions that are looked at together; their steps must fit a byte's count */
    MAX_OFFSET = 1 << 24,
};

struct held {
    uint32_t unknown;
    int32_t offset;
};

/* An instruction, and the state before it. */
struct moment {
    struct x86_instruction instruction;
    struct x86_effects effects;
    struct held registers[X86_REGISTERS];
    x86_state live;
};

struct cutter {
    const struct program *program;
    const struct block *block;
    uint32_t index;
    struct plan_function *function;
    struct memory_tracing *tracing;
    VECTOR(struct moment) moments;
    uint8_t traits; /* of the next segment */
    uint32_t logged;
};

/* A segment in the making. */
struct run {
    size_t first;
    size_t end;
    uint64_t places; /* a bit for each instruction from `first` on, before which the probe could stand */
    uint32_t unknowns[ENTRY_MAX_VALUES];
    uint32_t count;
};

static void follow_registers(struct cutter *cutter)
{
    struct held now[X86_REGISTERS];
    uint32_t unknowns = 0;
    for (size_t reg = 0; reg < X86_REGISTERS; reg++)
        now[reg] = (struct held){unknowns++, 0};
    vector_for_each (moment, &cutter->moments) {
        const struct x86_effects *effects = &moment->effects;
        memcpy(moment->registers, now, sizeof now);
        now[X86_RSP].offset += effects->stack_change;
        x86_state changes = effects->changes;
        if (effects->sum_register != X86_NO_REGISTER) {
            int64_t offset = (int64_t)now[effects->sum_source].offset + effects->sum_constant;
            now[effects->sum_register] = (struct held){now[effects->sum_source].unknown, (int32_t)offset};
            changes |= llabs(offset) < MAX_OFFSET ? 0 : x86_state_of(effects->sum_register);
        }
        if (moment->instruction.reads == X86_EVERYTHING)
            changes = X86_ALL_REGISTERS;
        for (; changes; changes &= changes - 1)
            now[__builtin_ctz(changes)] = (struct held){unknowns++, 0};
    }
}

static void read_block(struct cutter *cutter, const struct graph *graph)
{
    const struct block *block = cutter->block;
    struct span code = program_code_at(cutter->program, block->address);
    vector_reserve(&cutter->moments, block->instruction_count);
    for (uint64_t address = block->address; cutter->moments.count < block->instruction_count;) {
        struct moment *moment = &cutter->moments.items[cutter->moments.count++];
        x86_decode(code, address, &moment->instruction);
        x86_decode_effects(code, address, &moment->effects);
        address += moment->instruction.outline.size;
    }
    follow_registers(cutter);
    x86_state live = block->flow == X86_INDIRECT_JUMP ? X86_EVERYTHING : 0;
    for (uint32_t i = 0; i < block->edge_count; i++)
        live |= graph_live_at(graph, block_edges(graph, block)[i].target);
    for (struct moment *moment = cutter->moments.items + cutter->moments.count; moment-- > cutter->moments.items;)
        moment->live = live = moment->instruction.reads | (live & ~moment->instruction.overwrites);
}

static uint8_t holder_of(const struct moment *moment, uint32_t unknown)
{
    for (uint32_t reg = 0; reg < X86_REGISTERS; reg++)
        if (moment->registers[reg].unknown == unknown)
            return (uint8_t)reg;
    return X86_NO_REGISTER;
}

static uint32_t place_of_unknown(const struct run *run, uint32_t unknown)
{
    uint32_t place = 0;
    while (place < run->count && run->unknowns[place] != unknown)
        place++;
    return place;
}

static bool need_register(const struct cutter *cutter, const struct moment *moment, uint8_t reg, struct run *run)
{
    if (reg == X86_NO_REGISTER || place_of_unknown(run, moment->registers[reg].unknown) < run->count)
        return true;
    if (run->count == ENTRY_MAX_VALUES)
        return false;
    uint32_t unknown = run->unknowns[run->count++] = moment->registers[reg].unknown;
    for (uint64_t places = run->places; places; places &= places - 1)
        if (holder_of(&cutter->moments.items[run->first + (size_t)__builtin_ctzll(places)], unknown) == X86_NO_REGISTER)
            run->places &= ~(places & -places);
    return run->places;
}

/* The probe must lie inside its segment. A dispatch has just one place for it, since its copy is not the same. */
static bool try_extend(const struct cutter *cutter, struct run *run)
{
    const struct moment *moment = &cutter->moments.items[run->end];
    struct run longer = *run;
    bool is_dispatch = cutter->block->table != NO_INDEX;
    bool fits = !moment->effects.repeats;
    for (size_t i = 0; fits && i < moment->effects.access_count; i++)
        fits = need_register(cutter, moment, moment->effects.accesses[i].base, &longer) &&
               need_register(cutter, moment, moment->effects.accesses[i].index, &longer);
    if (fits && (longer.places & ((UINT64_C(2) << (run->end - run->first)) - 1)))
        *run = longer;
    else if (!is_dispatch)
        return false;
    run->end++;
    return true;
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
    struct trace_run *segment = vector_last(&cutter->tracing->runs);
    segment->instructions++;
    segment->last_fetch = segment->step_count;
    segment->target = x86_is_direct(outline) ? offset_of(cutter, outline->target) : 0;
    add_step(cutter, (struct trace_step){(int32_t)offset_of(cutter, outline->address), outline->size, ACCESS_FETCH,
                                         flows[outline->flow], .base = TERM_MODULE});
}

/* `step` has its terms already. */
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

/* What a probe logs: for each of the run's unknowns, a register and its constant. */
struct probe {
    x86_log registers;
    int32_t offsets[ENTRY_MAX_VALUES];
    const struct moment *before;
    uint8_t scratch;
};

/* Returns false if the register is not among the run's. */
static bool find_term(const struct run *run, const struct probe *probe, const struct moment *moment, uint8_t reg,
                      uint8_t shift, uint8_t *term, int64_t *constant)
{
    if (reg == X86_NO_REGISTER)
        return true;
    uint32_t place = place_of_unknown(run, moment->registers[reg].unknown);
    if (place == run->count)
        return false;
    *term = (uint8_t)(TERM_FIRST_VALUE + place);
    *constant += ((int64_t)moment->registers[reg].offset - probe->offsets[place]) * (1 << shift);
    return true;
}

static void add_moment(const struct cutter *cutter, const struct run *run, const struct probe *probe,
                       const struct moment *moment)
{
    bool has_unknown = moment->effects.has_other_accesses;
    add_fetch(cutter, &moment->instruction.outline);
    for (const struct x86_access *access = moment->effects.accesses;
         access < moment->effects.accesses + moment->effects.access_count; access++) {
        struct trace_step step = {0};
        int64_t constant = 0;
        if (!moment->effects.repeats && find_term(run, probe, moment, access->base, 0, &step.base, &constant) &&
            find_term(run, probe, moment, access->index, access->shift, &step.index, &constant))
            add_access(cutter, access, step, constant);
        else
            has_unknown = true;
    }
    if (has_unknown)
        add_step(cutter, (struct trace_step){.type = ACCESS_UNKNOWN});
}

/* The PLT never moves, so the jump that it makes is told here. */
static void add_linkage_stub(const struct cutter *cutter, const struct x86_outline *branch)
{
    struct span code = program_code_at(cutter->program, branch->target);
    struct linkage_stub stub;
    struct x86_outline jump = {0};
    if ((branch->flow != X86_CALL && branch->flow != X86_JUMP) ||
        !program_read_stub(cutter->program, branch->target, &stub))
        return;
    for (uint64_t address = branch->target; address <= stub.jump && x86_decode_outline(code, address, &jump);
         address += jump.size)
        add_fetch(cutter, &jump);
    add_step(cutter, (struct trace_step){(int32_t)offset_of(cutter, jump.target), 8, ACCESS_LOAD, .base = TERM_MODULE});
}

/* As in the counting probes, callee-saved registers are left to the unwinder and to landing pads. */
static uint8_t free_register(const struct moment *moment, x86_state logged)
{
    x86_state free = X86_CALLER_SAVED & ~moment->live & ~logged;
    return free ? (uint8_t)__builtin_ctz(free) : X86_NO_REGISTER;
}

static struct probe probe_before(const struct run *run, const struct moment *moment)
{
    struct probe probe = {.registers = (x86_log)run->count << 32, .before = moment};
    x86_state logged = 0;
    for (uint32_t i = 0; i < run->count; i++)
        logged |= x86_state_of(holder_of(moment, run->unknowns[i]));
    probe.scratch = free_register(moment, logged);
    for (uint32_t i = 0; i < run->count; i++) {
        uint8_t reg = holder_of(moment, run->unknowns[i]) % X86_REGISTERS;
        probe.registers |= (x86_log)reg << 4 * i;
        probe.offsets[i] = moment->registers[reg].offset -
                           (reg == X86_RSP && probe.scratch == X86_NO_REGISTER ? X86_BORROWED_DEPTH : 0);
    }
    return probe;
}

static struct probe choose_probe(const struct cutter *cutter, const struct run *run)
{
    const struct moment *moments = cutter->moments.items + run->first;
    uint64_t places = run->places & ((UINT64_C(1) << (run->end - run->first)) - 1);
    struct probe first = probe_before(run, &moments[__builtin_ctzll(places)]);
    for (; places; places &= places - 1) {
        struct probe probe = probe_before(run, &moments[__builtin_ctzll(places)]);
        if (probe.scratch != X86_NO_REGISTER)
            return probe;
    }
    return first;
}

static void begin_segment(struct cutter *cutter, uint64_t origin, x86_log registers, uint8_t scratch, uint8_t traits)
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

static size_t add_run(struct cutter *cutter, size_t first)
{
    size_t most = min_u64(cutter->moments.count - first, MAX_RUN);
    struct run run = {first, first, cutter->block->table == NO_INDEX ? (UINT64_C(1) << most) - 1 : 1};
    while (run.end < first + most && try_extend(cutter, &run))
        ;
    struct probe probe = choose_probe(cutter, &run);
    begin_segment(cutter, probe.before->instruction.outline.address, probe.registers, probe.scratch, 0);
    for (size_t i = first; i < run.end; i++)
        add_moment(cutter, &run, &probe, &cutter->moments.items[i]);
    add_linkage_stub(cutter, &cutter->moments.items[run.end - 1].instruction.outline);
    return run.end;
}

/* The registers before and behind it give the number of rounds and the direction. */
static void add_repeat(struct cutter *cutter, const struct moment *moment)
{
    const x86_log registers = (x86_log)3 << 32 | X86_RDI << 8 | X86_RSI << 4 | X86_RCX;
    const struct x86_outline *outline = &moment->instruction.outline;
    begin_segment(cutter, outline->address, registers, X86_NO_REGISTER, RUN_STARTS_REPEAT);
    begin_segment(cutter, x86_end(outline), registers, X86_NO_REGISTER, RUN_ENDS_REPEAT);
    add_fetch(cutter, outline);
    for (const struct x86_access *access = moment->effects.accesses;
         access < moment->effects.accesses + moment->effects.access_count; access++)
        add_access(cutter, access, (struct trace_step){.base = TERM_FIRST_VALUE + (access->base == X86_RSI ? 1 : 2)},
                   0);
}

/* Other than as a function does to open or close its frame. */
static bool switches_stack(const struct moment *moment)
{
    const struct x86_effects *effects = &moment->effects;
    if (effects->sum_register == X86_RSP)
        return effects->sum_source != X86_RSP && effects->sum_source != X86_RBP;
    return moment->instruction.operation == X86_MOVE && (effects->changes & x86_state_of(X86_RSP));
}

/* The runtime gives GS up before the program's first use of it. */
static void announce_uses_of_gs(const struct cutter *cutter)
{
    vector_for_each (moment, &cutter->moments) {
        struct item item = {.kind = ITEM_MEMORY_SLOW_PATH,
                            .origin = moment->instruction.outline.address,
                            .slow_path.reason = SLOW_PATH_BEFORE_USE_OF_GS};
        if (moment->effects.uses_gs)
            (cutter->block->table == NO_INDEX ? plan_insert : plan_prepend)(cutter->function, cutter->index, item);
    }
}

uint32_t log_block(const struct program *program, const struct graph *graph, uint32_t block, uint8_t traits,
                   struct plan_function *function, struct memory_tracing *tracing)
{
    struct cutter cutter = {program, &graph->blocks.items[block], block, function, tracing, .traits = traits};
    read_block(&cutter, graph);
    for (size_t next = 0; next < cutter.moments.count;) {
        if (cutter.moments.items[next].effects.repeats && cutter.block->table == NO_INDEX)
            add_repeat(&cutter, &cutter.moments.items[next++]);
        else
            next = add_run(&cutter, next);
        if (cutter.logged > MAX_UNCHECKED && next < cutter.moments.count) {
            const struct moment *moment = &cutter.moments.items[next];
            insert_keeping_flags(
                function, block,
                (struct item){.kind = ITEM_CHECK_BUFFER, .origin = moment->instruction.outline.address}, moment->live);
            cutter.logged = 0;
        }
    }
    announce_uses_of_gs(&cutter);
    vector_for_each (moment, &cutter.moments)
        vector_last(&tracing->runs)->traits |= switches_stack(moment) ? RUN_SWITCHES_STACK : 0;
    vector_deinit(&cutter.moments);
    return cutter.logged;
}
