/* Converts between settings and words; see the header. */
#include "jobs/optimize/kept_options.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/words.h"
#include "jobs/select/rule_words.h"

#include <inttypes.h>
#include <string.h>

enum {
    MAX_CODE_BUDGET = 10000 /* percent */
};

/* The settings that are off unless their option is given. */
static const struct {
    const char *name;
    size_t offset; /* of a bool in struct optimizer_settings */
} switches[] = {
    {"huge-pages", offsetof(struct optimizer_settings, has_huge_pages)},
    {"huge-heap", offsetof(struct optimizer_settings, has_huge_heap)},
};

void settings_to_words(const struct optimizer_settings *settings, text_vector *words)
{
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (*(const bool *)((const char *)settings + switches[i].offset))
            vector_push(words, text_format("--%s", switches[i].name));
    if (settings->shuffles)
        vector_push(words, text_format("--shuffle=%" PRIu64, settings->seed));
    if (settings->max_functions != UINT64_MAX)
        vector_push(words, text_format("--max-functions=%" PRIu64, settings->max_functions));
    if (settings->layout.code_budget)
        vector_push(words, text_format("--code-budget=%" PRIu32, settings->layout.code_budget));
    for (enum layout_pass pass = 0; pass < PASS_COUNT; pass++)
        if (!layout_runs_pass(&settings->layout, pass))
            vector_push(words, text_format("--disable-pass=%s", layout_passes[pass].name));
    selection_to_words(settings->selection, words);
}

/* Whether the word is this option, with a value exactly if it takes one. */
static bool is_option(const char *word, const char *name, bool takes_value)
{
    size_t length = strlen(name);
    return !strncmp(word, "--", 2) && !strncmp(word + 2, name, length) && word[2 + length] == (takes_value ? '=' : 0);
}

struct error *read_code_budget(const char *text, struct layout_options *layout)
{
    uint64_t percent;
    TRY(read_whole_number("code-budget", text, &percent));
    if (!percent || percent > MAX_CODE_BUDGET)
        return error_usage("--code-budget '%s': give a percentage from 1 to %d", text, MAX_CODE_BUDGET);
    layout->code_budget = (uint32_t)percent;
    return NULL;
}

static struct error *apply_word(const char *word, struct optimizer_settings *settings)
{
    const char *equals = strchr(word, '=');
    const char *value = equals ? equals + 1 : "";
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        if (is_option(word, switches[i].name, false)) {
            *(bool *)((char *)settings + switches[i].offset) = true;
            return NULL;
        }
    }
    for (enum rule_kind kind = 0; kind < RULE_KINDS; kind++)
        if (is_option(word, rule_spellings[kind].name, rule_spellings[kind].value))
            return selection_add(settings->selection, kind, value);
    if (is_option(word, "max-functions", true))
        return read_whole_number("max-functions", value, &settings->max_functions);
    if (is_option(word, "code-budget", true))
        return read_code_budget(value, &settings->layout);
    if (is_option(word, "disable-pass", true) && layout_disable_pass(&settings->layout, value))
        return NULL;
    return error_create("has the option %s, which this Graft does not know; use a newer Graft", word);
}

struct error *settings_from_words(const text_vector *words, struct selection *selection,
                                  struct optimizer_settings *settings)
{
    *settings = (struct optimizer_settings){.selection = selection, .max_functions = UINT64_MAX};
    vector_for_each (word, words) {
        struct error *error = apply_word(*word, settings);
        if (error) {
            error->code = ERROR_FAILED; /* the fault is not in this command line */
            return error;
        }
    }
    return NULL;
}
