/* Keeps the most telling overruling of a pattern, and words the warning with its remedy. */
#include "jobs/select/outcome.h"

#include "base/files/file.h"
#include "report/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const struct {
    const char *text;
    const char *remedy; /* NULL if the text has it */
} obstacles[OBSTACLES] = {
    [OBSTACLE_CANNOT_MOVE] = {"cannot be moved", "`graft inspect` says why"},
    [OBSTACLE_MODULE_EXCLUDE] = {"matches --module-exclude", "narrow that"},
    [OBSTACLE_FUNCTION_EXCLUDE] = {"matches --function-exclude", "narrow that"},
    [OBSTACLE_INSTRUCTION_EXCLUDE] = {"has an instruction that matches --instruction-exclude", "narrow that"},
    [OBSTACLE_MODULE_RESTRICT] = {"does not match --module-restrict", "add a --module-restrict for that file"},
    [OBSTACLE_FUNCTION_RESTRICT] = {"does not match --function-restrict", "add a --function-restrict for it"},
    [OBSTACLE_INTERNAL_LIBRARY] = {"is in an internal library; --internal-module-include admits that",
                                   "or give the function to --internal-function-include; or, for calls, add --imports"},
    [OBSTACLE_LINKED_IN] = {"is an internal library's, linked in; --internal-function-include admits it"},
    [OBSTACLE_ONLY_IMPORTS] = {"is in a library, which --imports alone leaves as it is",
                               "add a --module-restrict for that file"},
    [OBSTACLE_LINKAGE] = {"its linkage is not in --linkage", "--function-include admits it"},
    [OBSTACLE_VISIBILITY] = {"its visibility is not in --visibility", "--function-include admits it"},
    [OBSTACLE_MIN_INSTRUCTIONS] = {"is smaller than --min-instructions", "--function-include admits it"},
    [OBSTACLE_TINY] = {"is tiny, and neither loops nor calls; --min-instructions 0 admits it"},
};

const char *obstacle_text(enum obstacle obstacle)
{
    return obstacles[obstacle].text;
}

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* If `name` is a whole word of the pattern, as malloc is of ^(main|malloc)$, the user surely meant that function.
 * Returns a bit for the word's place, or zero. */
static uint64_t word_of(const char *pattern, const char *name)
{
    for (const char *found = pattern; *name && (found = strstr(found, name)); found++)
        if ((found == pattern || !is_in_word(found[-1])) && !is_in_word(found[strlen(name)]))
            return UINT64_C(1) << (found - pattern) % 64;
    return 0;
}

/* An --*-exclude is there to cut exceptions out of other patterns, so it matters only where it leaves nothing. */
static bool is_exception(enum obstacle obstacle)
{
    return obstacle >= OBSTACLE_MODULE_EXCLUDE && obstacle <= OBSTACLE_INSTRUCTION_EXCLUDE;
}

/* Whether the pattern names the overruled function, and has selected no other of that name. */
static bool is_missed(const struct pattern_outcome *outcome, const struct overruling *overruling)
{
    return overruling->word & ~outcome->selected_words;
}

static bool tells_more(const struct pattern_outcome *outcome, const struct overruling *candidate)
{
    const struct overruling *kept = &outcome->overruling;
    return candidate->obstacle && (!kept->obstacle || (is_missed(outcome, candidate) && !is_missed(outcome, kept)));
}

void outcome_note(struct pattern_outcome *outcome, const char *pattern, enum obstacle obstacle, const char *function,
                  const char *path)
{
    struct overruling overruling = {obstacle, is_exception(obstacle) ? 0 : word_of(pattern, function)};
    outcome->has_selected |= !obstacle;
    outcome->selected_words |= obstacle ? 0 : overruling.word;
    if (!tells_more(outcome, &overruling))
        return;
    snprintf(overruling.function, sizeof overruling.function, "%s", function);
    snprintf(overruling.file, sizeof overruling.file, "%s", path_base_name(path));
    outcome->overruling = overruling;
}

void outcome_add(struct pattern_outcome *sum, const struct pattern_outcome *more)
{
    sum->has_matched |= more->has_matched;
    sum->has_selected |= more->has_selected;
    sum->selected_words |= more->selected_words;
    if (tells_more(sum, &more->overruling))
        sum->overruling = more->overruling;
}

void outcome_warn(const struct pattern_outcome *outcome, const char *flag, const char *pattern,
                  const struct listener *listener)
{
    const struct overruling *overruling = &outcome->overruling;
    if (!outcome->has_matched)
        listener->warn("--%s '%s' matches nothing; `graft inspect` lists the names", flag, pattern);
    if (!overruling->obstacle || (outcome->has_selected && !is_missed(outcome, overruling)))
        return;
    const char *remedy = obstacles[overruling->obstacle].remedy;
    char *function = printable(overruling->function);
    char *file = printable(overruling->file);
    listener->warn("--%s '%s' is overruled for %s in %s: %s%s%s", flag, pattern, function, file,
                   obstacle_text(overruling->obstacle), remedy ? "; " : "", remedy ? remedy : "");
    free(file);
    free(function);
}
