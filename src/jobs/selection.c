#include "jobs/selection.h"

#include "base/file.h"
#include "report/names.h"

#include <string.h>

enum match {
    NO_PATTERN,
    NO_MATCH,
    MATCH,
};

const char *rule_option_name(enum rule_kind kind)
{
    static const char *const names[RULE_KINDS] = {"function-include", "function-exclude", "function-restrict",
                                                  "module-include",   "module-exclude",   "module-restrict"};
    return names[kind];
}

struct error *selection_add(struct selection *selection, enum rule_kind kind, const char *text)
{
    struct pattern pattern = {.text = text, .kind = kind};
    int failure = regcomp(&pattern.expression, text, REG_EXTENDED | REG_NOSUB);
    if (failure) {
        char cause[128];
        regerror(failure, &pattern.expression, cause, sizeof cause);
        return error_usage("--%s '%s': %s; give an extended regular expression", rule_option_name(kind), text, cause);
    }
    vector_push(&selection->patterns, pattern);
    return NULL;
}

void selection_deinit(struct selection *selection)
{
    vector_for_each (pattern, &selection->patterns)
        regfree(&pattern->expression);
    vector_deinit(&selection->patterns);
}

static enum match match(struct selection *selection, enum rule_kind kind, const char *name, const char *other_name)
{
    enum match result = NO_PATTERN;
    vector_for_each (pattern, &selection->patterns) {
        if (pattern->kind != kind)
            continue;
        bool matches = regexec(&pattern->expression, name, 0, NULL, 0) == 0 ||
                       regexec(&pattern->expression, other_name, 0, NULL, 0) == 0;
        pattern->has_matched |= matches;
        result = matches || result == MATCH ? MATCH : NO_MATCH;
    }
    return result;
}

/* `include` is the first of three rules. Each is tried, so that none is reported as matching nothing. */
static const char *judge(struct selection *selection, enum rule_kind include, const char *name, const char *other_name)
{
    bool is_module = include == RULE_MODULE_INCLUDE;
    enum match included = match(selection, include, name, other_name);
    enum match excluded = match(selection, include + 1, name, other_name);
    enum match restricted = match(selection, include + 2, name, other_name);
    (void)included; /* it overrides only the rules that leave things out by default */
    if (excluded == MATCH)
        return is_module ? "matches --module-exclude" : "matches --function-exclude";
    if (restricted == NO_MATCH)
        return is_module ? "does not match --module-restrict" : "does not match --function-restrict";
    return NULL;
}

const char *selection_judge_module(struct selection *selection, const char *path)
{
    return judge(selection, RULE_MODULE_INCLUDE, path, path_base_name(path));
}

const char *selection_judge_function(struct selection *selection, const char *module_path,
                                     const struct function *function)
{
    if (!selection->patterns.count)
        return NULL;
    char *raw = function_display_name(function->name, function->address);
    char *readable = demangled(raw);
    const char *module_rule = selection_judge_module(selection, module_path);
    const char *function_rule = judge(selection, RULE_FUNCTION_INCLUDE, raw, readable);
    free(readable);
    free(raw);
    return module_rule ? module_rule : function_rule;
}

static bool is_internal_library(const char *path)
{
    static const char *const prefixes[] = {
        "ld-linux",  "ld-musl",      "libc.so",      "libm.so",      "libmvec.so", "libpthread.so", "libdl.so",
        "librt.so",  "libutil.so",   "libresolv.so", "libanl.so",    "libnss_",    "libgcc_s.so",   "libstdc++.so",
        "libc++.so", "libc++abi.so", "libunwind.so", "libatomic.so", "libasan.so", "libubsan.so",   "libtsan.so",
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (strncmp(path_base_name(path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

bool selection_admits_library(struct selection *selection, const char *path)
{
    return !selection_judge_module(selection, path) &&
           (!is_internal_library(path) || match(selection, RULE_MODULE_INCLUDE, path, path_base_name(path)) == MATCH);
}

void select_functions(struct selection *selection, const struct program *program, index_vector *functions)
{
    for (uint32_t i = 0; i < program->functions.count; i++) {
        const struct function *function = &program->functions.items[i];
        if (!selection_judge_function(selection, program->image->path, function) && !function->stay_reason)
            vector_push(functions, i);
    }
}

void selection_warn_of_unmatched(const struct selection *selection, const struct listener *listener)
{
    vector_for_each (pattern, &selection->patterns)
        if (!pattern->has_matched)
            listener->warn("--%s '%s' matches nothing; `graft inspect` lists the names",
                           rule_option_name(pattern->kind), pattern->text);
}
