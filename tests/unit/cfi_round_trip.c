/* Random unwind rows go through the encoder, into a section, and back through the reader. */
#include "base/numbers.h"
#include "binary/cfi/index.h"
#include "binary/cfi/writer.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    SEEDS = 300,
    FUNCTIONS = 5,
    MAX_ROWS = 30,
    CODE_ADDRESS = 0x1000,
    SECTION_ADDRESS = 0x10000000,
};

static uint64_t below(uint64_t *state, uint64_t limit)
{
    return random_next(state) % limit;
}

/* A random number whose width in bits is uniform, since each width has an encoding of its own. */
static int32_t random_magnitude(uint64_t *state, uint32_t max_bits)
{
    return (int32_t)below(state, UINT64_C(2) << below(state, max_bits));
}

static int32_t random_offset(uint64_t *state)
{
    int32_t magnitude = random_magnitude(state, 31);
    return below(state, 2) ? magnitude : -magnitude;
}

static struct cfi_rule random_rule(uint64_t *state, enum cfi_rule_kind kind)
{
    static const uint8_t expressions[300] = "each expression is some part of these bytes, which nothing evaluates";
    struct cfi_rule rule = {.kind = kind};
    if (kind == CFI_AT_OFFSET || kind == CFI_IS_OFFSET) {
        rule.value = random_offset(state);
    } else if (kind == CFI_IN_REGISTER) {
        rule.value = (int32_t)below(state, CFI_REGISTERS);
    } else if (kind == CFI_AT_EXPRESSION || kind == CFI_IS_EXPRESSION) {
        rule.value = 1 + random_magnitude(state, 8);
        rule.expression = expressions + below(state, 40);
    }
    return rule;
}

static void change_row(uint64_t *state, struct cfi_row *row)
{
    uint64_t number = below(state, CFI_REGISTERS);
    switch (below(state, 7)) {
    case 0:
        row->cfa_register = (uint32_t)number;
        break;
    case 1:
        row->cfa_offset = random_offset(state);
        break;
    case 2:
        row->cfa_expression = random_rule(state, below(state, 3) ? CFI_UNSPECIFIED : CFI_IS_EXPRESSION);
        break;
    case 3:
        row->arguments_size = (uint32_t)random_magnitude(state, 16);
        break;
    default: {
        uint64_t first_kind = number == CFI_RETURN_ADDRESS ? CFI_UNDEFINED : CFI_UNSPECIFIED; /* its CIE has a rule */
        row->registers[number] = random_rule(state, first_kind + below(state, CFI_IS_EXPRESSION + 1 - first_kind));
    }
    }
}

struct sample {
    struct cfi_cie cie;
    struct cfi_fde fde;
    cfi_row_vector rows;
    byte_buffer program;
};

static void sample_init(uint64_t *state, uint64_t start, struct sample *sample)
{
    struct cfi_cie model = {.personality = below(state, 3) * CODE_ADDRESS, .personality_is_indirect = below(state, 2)};
    *sample = (struct sample){.cie = cfi_standard_cie(&model)};
    struct cfi_encoder encoder;
    cfi_encoder_init(&encoder, &sample->program);
    struct cfi_placed_row placed = {.end = start, .row = cfi_entry_row()};
    for (uint64_t rows = 1 + below(state, MAX_ROWS); rows; rows--) {
        for (uint64_t changes = below(state, 4); changes; changes--)
            change_row(state, &placed.row);
        placed.start = placed.end;
        placed.end += 1 + (uint64_t)random_magnitude(state, 18);
        vector_push(&sample->rows, placed);
        cfi_encode_row(&encoder, placed.start - start, &placed.row);
    }
    uint64_t lsda = model.personality ? below(state, 2) * (start + 1) : 0;
    sample->fde = (struct cfi_fde){start, placed.end - start, lsda, buffer_span(&sample->program, 0)};
}

/* Compares field by field, and not with cfi_rules_equal, since the encoder under test relies on that. */
static void assert_same_rule(const struct cfi_rule *read, const struct cfi_rule *written)
{
    assert_int_equal(read->kind, written->kind);
    assert_int_equal(read->value, written->value);
    if (written->expression)
        assert_memory_equal(read->expression, written->expression, (size_t)written->value);
}

static void assert_row_at(const cfi_row_vector *rows, uint64_t address, const struct cfi_row *written)
{
    const struct cfi_placed_row *read = vector_floor(rows, address);
    assert_true(read && address < read->end);
    assert_same_rule(&read->row.cfa_expression, &written->cfa_expression);
    if (written->cfa_expression.kind == CFI_UNSPECIFIED) {
        assert_int_equal(read->row.cfa_register, written->cfa_register);
        assert_int_equal(read->row.cfa_offset, written->cfa_offset);
    }
    assert_int_equal(read->row.arguments_size, written->arguments_size);
    for (size_t number = 0; number < CFI_REGISTERS; number++)
        assert_same_rule(&read->row.registers[number], &written->registers[number]);
}

static void assert_sample_is_in(const struct cfi_table *table, const struct sample *sample)
{
    const struct cfi_entry *entry = cfi_table_find(table, sample->fde.start);
    assert_non_null(entry);
    assert_int_equal(entry->fde.start, sample->fde.start);
    assert_int_equal(entry->fde.size, sample->fde.size);
    assert_int_equal(entry->fde.lsda, sample->fde.lsda);
    assert_int_equal(cfi_entry_cie(table, entry)->personality, sample->cie.personality);
    assert_int_equal(cfi_entry_cie(table, entry)->personality_is_indirect, sample->cie.personality_is_indirect);
    cfi_row_vector rows = {0};
    assert_true(cfi_entry_rows(table, entry, &rows));
    vector_for_each (written, &sample->rows) {
        assert_row_at(&rows, written->start, &written->row);
        assert_row_at(&rows, written->end - 1, &written->row);
    }
    vector_deinit(&rows);
}

static void read_back(struct cfi_writer *writer, struct cfi_table *table)
{
    byte_buffer header = {0};
    struct cfi_index index;
    cfi_writer_finish(writer, &header);
    assert_true(cfi_index_init(buffer_span(&header, SECTION_ADDRESS + writer->section.count), &index));
    assert_int_equal(index.section_address, SECTION_ADDRESS);
    assert_int_equal(index.entries.count, FUNCTIONS);
    assert_null(cfi_table_init(buffer_span(&writer->section, SECTION_ADDRESS), cfi_index_last_record(&index), table));
    cfi_index_deinit(&index);
    vector_deinit(&header);
}

static void round_trip(uint64_t state)
{
    struct sample samples[FUNCTIONS];
    struct cfi_writer writer = {.address = SECTION_ADDRESS};
    for (size_t i = 0; i < FUNCTIONS; i++)
        sample_init(&state, i ? samples[i - 1].fde.start + samples[i - 1].fde.size : CODE_ADDRESS, &samples[i]);
    for (size_t i = FUNCTIONS; i--;) /* backwards, so that the reader has to sort */
        cfi_writer_add(&writer, &samples[i].cie, &samples[i].fde);
    struct cfi_table table;
    read_back(&writer, &table);
    for (size_t i = 0; i < FUNCTIONS; i++) {
        assert_sample_is_in(&table, &samples[i]);
        vector_deinit(&samples[i].rows);
        vector_deinit(&samples[i].program);
    }
    cfi_table_deinit(&table);
    cfi_writer_deinit(&writer);
}

static void random_rows_survive(void **unused)
{
    (void)unused;
    for (uint64_t seed = 0; seed < SEEDS; seed++)
        round_trip(seed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_rows_survive)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
