/* The user's prototype comes first. Then, with `auto`, the built-in one serves an import or a function of the C
 * library, and DWARF serves the rest, since a program may have a `read` or an `error` of its own. */
#include "jobs/record/prototypes.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "report/names.h"
#include "rewrite/prototypes/built_in.h"
#include "rewrite/prototypes/from_dwarf.h"
#include "rewrite/prototypes/spec.h"
#include "rewrite/prototypes/table.h"

#include <string.h>

/* The debug information of a library that provides imports. It is opened when it is first needed. */
struct library {
    struct source_map sources;
    struct dwarf_prototypes dwarf;
    bool is_open;
};

struct chooser {
    struct selection *selection;
    const struct program *program;
    struct source_map *sources;
    bool is_automatic;
    bool has_c_library; /* it is the C library, or has that linked in */
    bool has_automatic_match;
    struct built_in_prototypes built_in;
    struct dwarf_prototypes dwarf;
    const struct import_list *imports;
    struct library *libraries; /* one for each provider of imports */
};

/* A traced function, as far as the choice needs it. */
struct candidate {
    uint64_t address;
    const struct symbol *symbol; /* the best one; NULL for an import */
    VECTOR(const char *) names;
    const struct import_definition *definition; /* of an import */
    bool is_import;
    bool is_exported;
    bool is_global;
};

/* How well a pattern fits a name. */
enum fit {
    FIT_NONE,
    FIT_OF_CLONE, /* it names the function of which this is a clone, so the prototype may not hold */
    FIT_PART,
    FIT_WHOLE,
};

static bool is_automatic(const struct pattern *pattern)
{
    return pattern->kind == RULE_VALUES && strcmp(pattern->text, AUTOMATIC_VALUES) == 0;
}

static enum fit fit_of(const struct pattern *pattern, const char *name, const char *clone_suffix)
{
    regmatch_t match;
    if (regexec(&pattern->expression, name, 1, &match, 0) != 0)
        return FIT_NONE;
    if (clone_suffix && !strstr(pattern->text, clone_suffix))
        return FIT_OF_CLONE;
    return !match.rm_so && (!name[match.rm_eo] || name[match.rm_eo] == '(') ? FIT_WHOLE : FIT_PART;
}

/* A pattern means a clone itself only if it spells out its kind, such as "isra". */
static enum fit best_fit(const struct pattern *pattern, const struct candidate *candidate)
{
    enum fit best = FIT_NONE;
    vector_for_each (name, &candidate->names) {
        const char *suffix = is_clone_name(*name) ? strchr(*name, '.') + 1 : NULL;
        char *kind = suffix ? strndup(suffix, strcspn(suffix, ".")) : NULL;
        char *readable = readable_name(*name, candidate->address);
        best = (enum fit)max_u64(best, max_u64(fit_of(pattern, *name, kind), fit_of(pattern, readable, kind)));
        free(readable);
        free(kind);
    }
    return best;
}

/* Of the SPECs that fit best, the last one counts. */
static enum fit find_given(const struct chooser *chooser, const struct candidate *candidate,
                           struct prototype *prototype)
{
    enum fit best = FIT_NONE;
    vector_for_each (pattern, &chooser->selection->patterns) {
        enum fit fit = pattern->kind == RULE_VALUES && !is_automatic(pattern) ? best_fit(pattern, candidate) : FIT_NONE;
        size_t length = 0;
        if (fit && fit >= best) {
            best = fit;
            error_destroy(parse_value_spec(pattern->text, prototype, &length));
        }
    }
    return best;
}

static bool find_built_in(const struct chooser *chooser, const struct candidate *candidate, struct prototype *prototype)
{
    if (!candidate->is_import && !candidate->is_exported && !(chooser->has_c_library && candidate->is_global))
        return false;
    vector_for_each (name, &candidate->names)
        if (find_built_in_prototype(&chooser->built_in, *name, prototype))
            return true;
    return false;
}

/* The C library's DWARF is large, and the table has its usual functions. */
static void open_library_sources(const struct provider *provider, struct library *library)
{
    library->is_open = true;
    if (strncmp(path_base_name(provider->path), "libc.so", strlen("libc.so")) == 0)
        return;
    error_destroy(source_map_open(provider->path, &library->sources));
    dwarf_prototypes_open(&library->sources, &library->dwarf);
}

static bool find_in_provider(struct chooser *chooser, const struct import_definition *definition,
                             struct prototype *prototype)
{
    if (definition->provider == NO_INDEX)
        return false;
    struct library *library = &chooser->libraries[definition->provider];
    if (!library->is_open)
        open_library_sources(&chooser->imports->providers.items[definition->provider], library);
    const symbol_vector *symbols = &library->sources.symbols;
    for (size_t i = vector_lower_bound(symbols, definition->address);
         i < symbols->count && symbols->items[i].address == definition->address; i++)
        if (symbols->items[i].type == STT_GNU_IFUNC)
            return false;
    return find_dwarf_prototype(&library->dwarf, definition->address,
                                source_map_function_at(&library->sources, definition->address), prototype);
}

/* Most functions return an integer or a pointer, so the register that would hold it is worth showing. */
static void guess_prototype(struct prototype *prototype)
{
    *prototype = (struct prototype){0};
    prototype_add(prototype, value_of(VALUE_UNKNOWN, 0));
    prototype_set_result(prototype, value_of(VALUE_REGISTER, sizeof(uint64_t)));
}

static bool find_automatic(struct chooser *chooser, const struct candidate *candidate, struct prototype *prototype)
{
    if (candidate->is_import) {
        if (!find_built_in(chooser, candidate, prototype) &&
            !find_in_provider(chooser, candidate->definition, prototype))
            guess_prototype(prototype);
        return true;
    }
    return (chooser->has_c_library && candidate->is_exported && find_built_in(chooser, candidate, prototype)) ||
           find_dwarf_prototype(&chooser->dwarf, candidate->address, candidate->symbol, prototype) ||
           find_built_in(chooser, candidate, prototype);
}

/* The table knows whether a function of the C library sets errno, whichever types the user has given it. */
static void take_errno_rule(const struct chooser *chooser, const struct candidate *candidate,
                            struct prototype *prototype)
{
    struct prototype known;
    if (!prototype->has_result || !find_built_in(chooser, candidate, &known) ||
        (!candidate->is_import && !chooser->has_c_library))
        return;
    prototype->failure = known.failure;
    prototype->always_sets_errno = known.always_sets_errno;
}

static void make_unknown(struct prototype *prototype)
{
    for (uint32_t i = 0; i < prototype->argument_count; i++)
        prototype->arguments[i] = value_of(VALUE_UNKNOWN, 0);
    if (prototype->has_result)
        prototype_set_result(prototype, value_of(VALUE_UNKNOWN, 0));
}

static bool choose(struct chooser *chooser, const struct candidate *candidate, struct prototype *prototype)
{
    enum fit fit = find_given(chooser, candidate, prototype);
    if (fit > FIT_OF_CLONE) {
        take_errno_rule(chooser, candidate, prototype);
        return true;
    }
    struct prototype automatic;
    if (chooser->is_automatic && find_automatic(chooser, candidate, &automatic)) {
        *prototype = automatic;
        chooser->has_automatic_match = true;
        return true;
    }
    if (fit)
        make_unknown(prototype);
    return fit;
}

static void add_symbols(const symbol_vector *symbols, struct candidate *candidate)
{
    for (size_t i = vector_lower_bound(symbols, candidate->address);
         i < symbols->count && symbols->items[i].address == candidate->address; i++) {
        const struct symbol *symbol = &symbols->items[i];
        if (symbol->type == STT_GNU_IFUNC) /* it names what this function chooses */
            continue;
        candidate->symbol = candidate->symbol ? candidate->symbol : symbol;
        candidate->is_exported |= symbol->is_exported;
        candidate->is_global |= symbol->binding != STB_LOCAL || symbol->visibility == STV_HIDDEN;
        vector_push(&candidate->names, symbol->name);
    }
}

/* The plan's last functions are its imports. */
static void add_function(struct chooser *chooser, struct plan *plan, uint32_t number)
{
    const struct function *function = plan->functions.items[number].function;
    struct candidate candidate = {function->address, .is_import = function_is_import(function)};
    char *other_name =
        candidate.is_import ? text_format("%s@plt", function->name) : function_display_name(NULL, function->address);
    if (candidate.is_import) {
        size_t first_import = plan->functions.count - chooser->imports->definitions.count;
        candidate.definition = &chooser->imports->definitions.items[number - first_import];
        vector_push(&candidate.names, function->name);
    } else {
        add_symbols(&chooser->program->symbols, &candidate);
        if (chooser->sources->debug.path)
            add_symbols(&chooser->sources->symbols, &candidate);
    }
    if (candidate.is_import || !candidate.names.count)
        vector_push(&candidate.names, other_name);
    struct prototype prototype;
    if (choose(chooser, &candidate, &prototype))
        prototype_table_add(&plan->runtime.prototypes, number, &prototype);
    vector_deinit(&candidate.names);
    free(other_name);
}

/* Whether the file is or needs an MPI library with MPICH's binary interface. */
static bool uses_mpich(const struct image *image)
{
    vector_for_each (entry, &image->dynamic) {
        bool is_name = entry->d_tag == DT_NEEDED || entry->d_tag == DT_SONAME;
        const char *name = is_name ? image_dynamic_string(image, entry->d_un.d_val) : "";
        if (strstr(name, "libmpich") || strstr(name, "libmpi.so.12"))
            return true;
    }
    return false;
}

static void chooser_deinit(struct chooser *chooser)
{
    for (size_t i = 0; i < chooser->imports->providers.count; i++) {
        dwarf_prototypes_close(&chooser->libraries[i].dwarf);
        source_map_close(&chooser->libraries[i].sources);
    }
    free(chooser->libraries);
    dwarf_prototypes_close(&chooser->dwarf);
    built_in_prototypes_deinit(&chooser->built_in);
}

void choose_prototypes(struct selection *selection, struct source_map *sources, const struct import_list *imports,
                       struct plan *plan)
{
    if (!(selection->given >> RULE_VALUES & 1))
        return;
    const struct program *program = plan->program;
    struct source_map own_sources = {0};
    if (!sources)
        error_destroy(source_map_open(program->image->path, &own_sources));
    struct chooser chooser = {selection,
                              program,
                              sources ? sources : &own_sources,
                              .has_c_library = find_errno_function(program),
                              .imports = imports,
                              .libraries = allocate(imports->providers.count, sizeof *chooser.libraries)};
    vector_for_each (pattern, &selection->patterns)
        chooser.is_automatic |= is_automatic(pattern);
    built_in_prototypes_init(uses_mpich(program->image), &chooser.built_in);
    if (chooser.is_automatic && plan->functions.count > imports->definitions.count)
        dwarf_prototypes_open(chooser.sources, &chooser.dwarf);

    plan->runtime.is_private = true; /* values may be secrets */
    prototype_table_begin(program, plan->functions.count, &plan->runtime.prototypes);
    for (uint32_t i = 0; i < plan->functions.count; i++)
        add_function(&chooser, plan, i);
    vector_for_each (pattern, &selection->patterns)
        pattern->outcome.has_matched |= is_automatic(pattern) && chooser.has_automatic_match;

    chooser_deinit(&chooser);
    source_map_close(&own_sources);
}
