/* Chooses the instructions for items and for the exits of blocks. rewrite/plan/items.h lists the instructions for
 * each kind of item, and binary/x86/sequences.c encodes them. */
#include "binary/x86/sequences.h"
#include "recording/calls/calls_format.h"
#include "recording/memory/memory_format.h"
#include "rewrite/emit/emitter.h"
#include "rewrite/prototypes/table.h"
#include "runtime/abi/config.h"

_Static_assert(X86_PROBE_SIB == GS_PROBE_SIB, "the runtime finds the probes by this byte");

struct exit_code exit_code_at(const struct plan_function *function, uint32_t position)
{
    const struct plan_block *block = &function->blocks.items[function->order.items[position]];
    if (block->exit != EXIT_GOTO && block->exit != EXIT_BRANCH)
        return (struct exit_code){0};
    uint64_t following = target_block(plan_block_after(function, position)).bits;
    struct exit_code exit = {block->taken.target, block->next.target, block->condition, block->exit == EXIT_BRANCH,
                             true};

    /* Invert the condition if the taken edge can then fall through. If neither edge can, the likelier one gets the
     * branch, so that it does not pass through two instructions. */
    bool prefers_opposite = exit.branch_target.bits == following || block->next.count > block->taken.count;
    if (exit.has_branch && exit.condition < X86_COUNTING && exit.jump_target.bits != following && prefers_opposite)
        exit = (struct exit_code){block->next.target, block->taken.target, block->condition ^ 1, true, true};
    exit.has_jump = exit.jump_target.bits != following;
    return exit;
}

/* Where the function's counter with this number lies. The runtime maps the counter file over that memory. */
static uint64_t counter_address(const struct emitter *emitter, const struct plan_function *function, uint64_t number)
{
    return emitter->runtime.memory + RUNTIME_COUNTER_FILE_OFFSET + COUNTER_FILE_HEADER_SIZE +
           (function->first_counter + number) * sizeof(uint64_t);
}

static uint64_t usual_target_address(const struct emitter *emitter, const struct plan_function *function, uint64_t site)
{
    return emitter->runtime.memory + RUNTIME_COUNTER_FILE_OFFSET +
           counter_file_targets_offset(emitter->plan->runtime.counter_count) +
           (function->first_site + site) * sizeof(struct usual_target);
}

/* The address of the runtime's function that the item calls. */
static uint64_t helper_of(const struct emitter *emitter, const struct item *item)
{
    return emitter->runtime.helpers[item_info(item)->helper];
}

static void lower_original(const struct emitter *emitter, uint32_t function, const struct item *item,
                           struct x86_code *code)
{
    if (item->kind == ITEM_TABLE_LOAD) {
        const struct plan_table *table = &emitter->plan->functions.items[function].tables.items[item->original.table];
        uint64_t clone = table_address(emitter, function, item->original.table);
        x86_put_table_load(code, &table->form, (int64_t)(clone - table->address), table->adds_base);
    } else if (item->kind != ITEM_COPY) {
        uint64_t target = item->original.target;
        x86_put_relocated(code, image_bytes(emitter->program->image, item->origin, item->original.size),
                          item->original.field_offset,
                          item->kind == ITEM_CALL ? entry_new_address(emitter, target) : target);
    }
}

/* Encodes the items that evaluate the operand of the indirect branch at their origin. */
static void lower_with_operand(const struct emitter *emitter, const struct plan_function *function,
                               const struct item *item, struct x86_code *code)
{
    struct x86_instruction branch;
    if (!x86_decode(program_code_at(emitter->program, item->origin), item->origin, &branch)) {
        code->out_of_reach = true;
    } else if (item->kind == ITEM_JUMP_AS_CALL) {
        x86_put_call_through(code, branch.destination);
    } else if (item->kind == ITEM_CALL_AS_JUMP) {
        x86_put_jump_through(code, branch.destination);
    } else if (item->kind == ITEM_COMPARE_TARGET) {
        x86_put_compare_operand(code, branch.destination, item->guard.target, 0, item->guard.scratch);
    } else if (item->kind == ITEM_COMPARE_USUAL) {
        uint64_t usual = usual_target_address(emitter, function, item->site.number);
        x86_put_compare_operand(code, branch.destination, emitter->program->image->base,
                                usual + offsetof(struct usual_target, distance), item->site.scratch);
    } else {
        uint32_t site = function->first_site + item->site.number + 1; /* the runtime numbers sites from one */
        if (item->kind == ITEM_REPORT_TARGET)
            x86_put_report_target(code, &branch, site, helper_of(emitter, item));
        else
            x86_put_translate_target(code, &branch, site, helper_of(emitter, item));
    }
}

static void lower_constant(const struct item *item, struct x86_code *code)
{
    if (item->kind == ITEM_SET_ADDRESS)
        x86_put_set_address(code, item->constant.reg, item->constant.value);
    else if (item->kind == ITEM_SET_INTEGER)
        x86_put_set_integer(code, item->constant.reg, (int32_t)item->constant.value);
    else if (item->kind == ITEM_COMPARE_IMPORT)
        x86_put_compare_word(code, item->constant.reg, item->constant.value, 0);
    else if (item->kind == ITEM_COMPARE_ADDRESS)
        x86_put_compare_address(code, item->constant.reg, item->constant.value);
    else
        x86_put_compare_integer(code, item->constant.reg, (int32_t)item->constant.value);
}

/* Tests whether a dispatch's base register points at its table, without a second register. The loader has relocated
 * the table's first entry, so that lies a known distance from the right base.
 *
 *     lea  distance(%base), %base
 *     cmp  table(%rip), %base
 *     lea  -distance(%base), %base
 */
static void lower_base_comparison(const struct emitter *emitter, const struct plan_table *table, struct x86_code *code)
{
    uint64_t first_label = relocation_at(&emitter->program->relocations, table->address)->target;
    x86_put_compare_word(code, table->form.base, table->address, (int32_t)(first_label - table->relative_to));
}

/* Compares a GOT slot with the file's own definition of the symbol that it is for. */
static void lower_got_guard(const struct emitter *emitter, const struct item *item, struct x86_code *code)
{
    uint64_t definition = relocation_at(&emitter->program->relocations, item->guard.got_slot)->target;
    x86_put_compare_operand(code, x86_at_address(item->guard.got_slot), definition, 0, item->guard.scratch);
}

static void lower_transfer(const struct emitter *emitter, const struct item *item, struct x86_code *code)
{
    if (item->kind == ITEM_PUSH_ADDRESS)
        x86_put_push_address(code, item->transfer.return_address);
    else if (item->kind == ITEM_CALL_ENTRY)
        x86_put_call(code, entry_new_address(emitter, item->transfer.entry));
    else if (item->kind == ITEM_CALL_GOT_SLOT)
        x86_put_call_through(code, x86_at_address(item->transfer.got_slot));
    else
        x86_put_jump_through(code, x86_at_address(item->transfer.got_slot));
}

static void lower_count(const struct emitter *emitter, const struct plan_function *function, const struct item *item,
                        struct x86_code *code)
{
    uint64_t counter = counter_address(emitter, function, item->count.counter);
    if (item->kind == ITEM_COUNT_BY_INDEX) {
        const struct plan_table *table = &function->tables.items[item->count.table];
        x86_put_increment_by_index(code, &table->form, (int64_t)(counter - table->address));
    } else if (item->kind == ITEM_COUNT_THROUGH_REGISTER) {
        x86_put_increment_through(code, counter, item->count.scratch);
    } else {
        x86_put_increment(code, counter, item->kind == ITEM_COUNT_ATOMICALLY);
    }
}

/* Has the runtime record the values of an entry or exit, if the function has a prototype.
 *
 *     push $event
 *     call graft_trace_values
 */
static void lower_values(const struct emitter *emitter, const struct item *item, uint32_t event, struct x86_code *code)
{
    bool is_exit = item->event.kind == EVENT_EXIT && item->kind != ITEM_TRACE_TAIL_CALL;
    uint32_t word = event | (item->event.has_no_result ? PROBE_HAS_NO_RESULT : 0);
    if ((item->event.kind == EVENT_ENTER || is_exit) &&
        prototype_table_has(&emitter->plan->runtime.prototypes, event % (1 << PROBE_KIND_SHIFT), is_exit))
        x86_put_helper_call(code, &word, 1, emitter->runtime.helpers[HELPER_VALUES]);
}

/* Passes an event of a call trace to the runtime.
 *
 *     push $(2 * return_offset + (base is %rbp))      only in ITEM_TRACE_RESUME and ITEM_TRACE_RETURN
 *     push $(kind << PROBE_KIND_SHIFT | flags | function)
 *     call helper
 *
 * The entry of a function that --within names is followed by an EVENT_WITHIN.
 */
static void lower_event(const struct emitter *emitter, uint32_t function, const struct item *item,
                        struct x86_code *code)
{
    function = item->event.import ? item->event.import - 1 : function;
    uint32_t event = (uint32_t)item->event.kind << PROBE_KIND_SHIFT | item->event.flags | function;
    uint32_t return_place = 2 * (uint32_t)item->event.return_offset + (item->event.base == X86_RBP);
    lower_values(emitter, item, event, code);
    if (item->kind == ITEM_TRACE_RESUME || item->kind == ITEM_TRACE_RETURN)
        x86_put_helper_call(code, (const uint32_t[]){return_place, event}, 2, helper_of(emitter, item));
    else
        x86_put_helper_call(code, &event, 1, helper_of(emitter, item));
    if (item->event.kind == EVENT_ENTER && emitter->plan->functions.items[function].is_within)
        x86_put_helper_call(code, &(uint32_t){EVENT_WITHIN << PROBE_KIND_SHIFT | function}, 1,
                            helper_of(emitter, item));
}

static void lower_log(const struct plan_function *function, const struct item *item, struct x86_code *code)
{
    uint32_t number = item->log.marker ? item->log.marker : function->first_run + item->log.run;
    uint32_t word = entry_word(number, (uint32_t)(item->log.registers >> 32));
    x86_put_log(code, GS_CURSOR, word, item->log.registers, item->log.scratch);
}

/* Encodes the items that their kind says everything about. */
static void lower_without_payload(const struct emitter *emitter, const struct item *item, struct x86_code *code)
{
    if (item->kind == ITEM_SAVE_FLAGS)
        x86_put_save_flags(code);
    else if (item->kind == ITEM_RESTORE_FLAGS)
        x86_put_restore_flags(code);
    else if (item->kind == ITEM_CHECK_BUFFER)
        x86_put_cursor_check(code, GS_CURSOR, BUFFER_LIMIT, SLOW_PATH_WHEN_FULL, helper_of(emitter, item));
    else if (item->kind == ITEM_GATE)
        x86_put_gate(code, emitter->runtime.memory, helper_of(emitter, item));
    else if (item->kind == ITEM_TEST_GATE)
        x86_put_test_gate(code, emitter->runtime.memory);
    else if (item->kind == ITEM_START_RUNTIME)
        x86_put_helper_call(code, NULL, 0, helper_of(emitter, item));
    else if (item->kind == ITEM_LAND)
        x86_put_lower_stack(code, -X86_HELPER_CALL_DEPTH);
}

static void lower_usual_count(const struct emitter *emitter, const struct plan_function *function,
                              const struct item *item, struct x86_code *code)
{
    uint64_t usual = usual_target_address(emitter, function, item->site.number);
    x86_put_increment(code, usual + offsetof(struct target_entry, count), false);
}

/* Each family of items has a function above. The switch has no default, so the compiler points out a missing one. */
void lower_item(const struct emitter *emitter, uint32_t function, const struct item *item, struct x86_code *code)
{
    const struct plan_function *planned = &emitter->plan->functions.items[function];
    if (item_has_trait(item, ITEM_USES_OPERAND)) {
        lower_with_operand(emitter, planned, item, code);
        return;
    }
    switch (item_info(item)->payload) {
    case PAYLOAD_NONE:
        lower_without_payload(emitter, item, code);
        break;
    case PAYLOAD_ORIGINAL:
        lower_original(emitter, function, item, code);
        break;
    case PAYLOAD_CONSTANT:
        lower_constant(item, code);
        break;
    case PAYLOAD_BASE_CHECK:
        lower_base_comparison(emitter, &planned->tables.items[item->base_check.table], code);
        break;
    case PAYLOAD_GUARD:
        lower_got_guard(emitter, item, code);
        break;
    case PAYLOAD_TRANSFER:
        lower_transfer(emitter, item, code);
        break;
    case PAYLOAD_COUNT:
        lower_count(emitter, planned, item, code);
        break;
    case PAYLOAD_SITE:
        lower_usual_count(emitter, planned, item, code);
        break;
    case PAYLOAD_EVENT:
        lower_event(emitter, function, item, code);
        break;
    case PAYLOAD_LOG:
        lower_log(planned, item, code);
        break;
    case PAYLOAD_SLOW_PATH:
        x86_put_helper_call(code, &item->slow_path.reason, 1, helper_of(emitter, item));
        break;
    case PAYLOAD_SANDBOX:
        x86_put_helper_call(code, &item->sandbox.route, 1, helper_of(emitter, item));
        break;
    }
}
