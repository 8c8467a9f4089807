/* The reverse of selection_add. */
#include "jobs/select/rule_words.h"

#include "base/buffer.h"
#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

static void add_word(enum rule_kind kind, const char *value, text_vector *words)
{
    vector_push(words, text_format("--%s%s%s", rule_spellings[kind].name, value ? "=" : "", value ? value : ""));
}

/* The choices are the last word of the rule's help, and `chosen` has a bit for each. */
static void add_choices(enum rule_kind kind, uint32_t chosen, text_vector *words)
{
    byte_buffer list = {0};
    const char *choice = strrchr(rule_spellings[kind].help, ' ');
    for (; choice; choice = strchr(choice + 1, ','), chosen >>= 1)
        if (chosen & 1)
            buffer_print(&list, "%s%.*s", list.count ? "," : "", (int)strcspn(choice + 1, ","), choice + 1);
    buffer_u8(&list, 0);
    add_word(kind, (const char *)list.items, words);
    vector_deinit(&list);
}

static void add_names(enum rule_kind kind, const text_vector *names, text_vector *words)
{
    vector_for_each (name, names)
        add_word(kind, *name, words);
}

static void add_rules(const struct selection *selection, enum rule_kind kind, text_vector *words)
{
    switch (kind) {
    case RULE_LINKAGE:
        add_choices(kind, selection->linkages, words);
        break;
    case RULE_VISIBILITY:
        add_choices(kind, selection->visibilities, words);
        break;
    case RULE_MIN_INSTRUCTIONS:
        vector_push(words, text_format("--%s=%" PRIu64, rule_spellings[kind].name, selection->min_instructions));
        break;
    case RULE_INTERNAL_LIBRARY_APPEND:
        add_names(kind, &selection->internal.appended, words);
        break;
    case RULE_INTERNAL_LIBRARY_REMOVE:
        add_names(kind, &selection->internal.removed, words);
        break;
    case RULE_INTERNAL_LIBRARY_DEPS:
        add_word(kind, NULL, words);
        break;
    default:
        vector_for_each (pattern, &selection->patterns)
            if (pattern->kind == kind)
                add_word(kind, pattern->text, words);
    }
}

void selection_to_words(const struct selection *selection, text_vector *words)
{
    for (enum rule_kind kind = 0; kind < RULE_KINDS; kind++)
        if (selection->given >> kind & 1)
            add_rules(selection, kind, words);
}
