/* From items and exits to instructions. */
#include "binary/x86/sequences.h"
#include "recording/memory/memory_format.h"
#include "rewrite/emit/emitter.h"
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

    /* With neither target next, the likelier one gets the branch, and so one taken branch instead of two. */
    bool prefers_opposite = exit.branch_target.bits == following || block->next.count > block->taken.count;
    if (exit.has_branch && exit.condition < X86_COUNTING && exit.jump_target.bits != following && prefers_opposite)
        exit = (struct exit_code){block->next.target, block->taken.target, block->condition ^ 1, true, true};
    exit.has_jump = exit.jump_target.bits != following;
    return exit;
}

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

/* The items that use the operand of the indirect branch at their origin. */
static void lower_at_branch(const struct emitter *emitter, const struct plan_function *function,
                            const struct item *item, struct x86_code *code)
{
    struct x86_instruction branch;
    uint32_t site = function->first_site + (uint32_t)item->value + 1;
    if (!x86_decode(program_code_at(emitter->program, item->origin), item->origin, &branch))
        code->out_of_reach = true;
    else if (item->kind == ITEM_JUMP_AS_CALL)
        x86_put_call_through(code, branch.destination);
    else if (item->kind == ITEM_COMPARE_TARGET)
        x86_put_compare_operand(code, branch.destination, item->value, 0, item->reg);
    else if (item->kind == ITEM_COMPARE_USUAL)
        x86_put_compare_operand(
            code, branch.destination, emitter->program->image->base,
            usual_target_address(emitter, function, item->value) + offsetof(struct usual_target, distance), item->reg);
    else if (item->kind == ITEM_REPORT_TARGET)
        x86_put_report_target(code, &branch, site, emitter->runtime.report_helper);
    else
        x86_put_translate_target(code, &branch, site, emitter->runtime.translate_helper);
}

static void lower_table_load(const struct emitter *emitter, uint32_t function, uint32_t index, struct x86_code *code)
{
    const struct plan_table *table = &emitter->plan->functions.items[function].tables.items[index];
    x86_put_table_load(code, &table->form, (int64_t)(table_address(emitter, function, index) - table->address),
                       table->adds_base);
}

static void lower_base_comparison(const struct emitter *emitter, const struct plan_table *table, struct x86_code *code)
{
    uint64_t first_label = relocation_at(&emitter->program->relocations, table->address)->target;
    x86_put_compare_got_slot(code, table->form.base, table->address, (int32_t)(first_label - table->relative_to));
}

static void lower_probe(const struct emitter *emitter, const struct plan_function *function, const struct item *item,
                        struct x86_code *code)
{
    uint32_t probe = (uint32_t)item->value | (uint32_t)(function - emitter->plan->functions.items);
    switch (item->kind) {
    case ITEM_TRACE:
        x86_put_helper_call(code, (const uint32_t[]){probe}, 1, emitter->runtime.event_helper);
        break;
    case ITEM_MEMORY_SLOW_PATH:
        x86_put_helper_call(code, (const uint32_t[]){(uint32_t)item->value}, 1, emitter->runtime.event_helper);
        break;
    case ITEM_BEFORE_SYSTEM_CALL:
        x86_put_helper_call(code, (const uint32_t[]){(uint32_t)item->value}, 1, emitter->runtime.sandbox_helper);
        break;
    case ITEM_CHECK_BUFFER:
        x86_put_cursor_check(code, GS_CURSOR, BUFFER_LIMIT, SLOW_PATH_WHEN_FULL, emitter->runtime.event_helper);
        break;
    case ITEM_LOG:
        x86_put_log(code, GS_CURSOR, entry_word(function->first_counter + item->size, (uint32_t)(item->value >> 32)),
                    item->value, item->reg);
        break;
    case ITEM_TRACE_RESUME:
        x86_put_helper_call(code, (const uint32_t[]){2 * item->size + (item->reg == X86_RBP), probe}, 2,
                            emitter->runtime.resume_helper);
        break;
    case ITEM_COUNT:
    case ITEM_COUNT_ATOMICALLY:
        x86_put_increment(code, counter_address(emitter, function, item->value), item->kind == ITEM_COUNT_ATOMICALLY);
        break;
    case ITEM_COUNT_THROUGH_REGISTER:
        x86_put_increment_through(code, counter_address(emitter, function, item->value), item->reg);
        break;
    case ITEM_COUNT_BY_INDEX:
        x86_put_increment_by_index(
            code, &function->tables.items[item->size].form,
            (int64_t)(counter_address(emitter, function, item->value) - function->tables.items[item->size].address));
        break;
    case ITEM_COUNT_USUAL:
        x86_put_increment(
            code, usual_target_address(emitter, function, item->value) + offsetof(struct target_entry, count), false);
        break;
    case ITEM_GATE:
        x86_put_gate(code, emitter->runtime.memory, emitter->runtime.start_helper);
        break;
    case ITEM_LAND:
        x86_put_lower_stack(code, -X86_HELPER_CALL_DEPTH);
        break;
    default:
        lower_at_branch(emitter, function, item, code);
    }
}

void lower_item(const struct emitter *emitter, uint32_t function, const struct item *item, struct x86_code *code)
{
    switch (item->kind) {
    case ITEM_COPY:
        break;
    case ITEM_RELATIVE:
    case ITEM_CALL:
        x86_put_relocated(code, image_bytes(emitter->program->image, item->origin, item->size), item->field_offset,
                          item->kind == ITEM_CALL ? entry_new_address(emitter, item->value) : item->value);
        break;
    case ITEM_TABLE_LOAD:
        lower_table_load(emitter, function, (uint32_t)item->value, code);
        break;
    case ITEM_SET_ADDRESS:
        x86_put_set_address(code, item->reg, item->value);
        break;
    case ITEM_SET_INTEGER:
        x86_put_set_integer(code, item->reg, (int32_t)item->value);
        break;
    case ITEM_COMPARE_ADDRESS:
        x86_put_compare_address(code, item->reg, item->value);
        break;
    case ITEM_COMPARE_INTEGER:
        x86_put_compare_integer(code, item->reg, (int32_t)item->value);
        break;
    case ITEM_COMPARE_BASE:
        lower_base_comparison(emitter, &emitter->plan->functions.items[function].tables.items[item->value], code);
        break;
    case ITEM_COMPARE_GOT_SLOT:
        x86_put_compare_operand(code, x86_at_address(item->value),
                                relocation_at(&emitter->program->relocations, item->value)->target, 0, item->reg);
        break;
    case ITEM_PUSH_ADDRESS:
        x86_put_push_address(code, item->value);
        break;
    case ITEM_CALL_ENTRY:
        x86_put_call(code, entry_new_address(emitter, item->value));
        break;
    case ITEM_CALL_GOT_SLOT:
        x86_put_call_through(code, x86_at_address(item->value));
        break;
    case ITEM_JUMP_GOT_SLOT:
        x86_put_jump_through(code, x86_at_address(item->value));
        break;
    case ITEM_SAVE_FLAGS:
        x86_put_save_flags(code);
        break;
    case ITEM_RESTORE_FLAGS:
        x86_put_restore_flags(code);
        break;
    default:
        lower_probe(emitter, &emitter->plan->functions.items[function], item, code);
    }
}
