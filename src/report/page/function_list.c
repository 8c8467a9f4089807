/* Fills the arrays from which the report's scripts name and colour stack frames. */
#include "report/page/function_list.h"

#include "base/numbers.h"
#include "report/json.h"

void function_list_begin(const struct call_tree *tree, json_t *graph)
{
    json_t *paths = json_array();
    vector_for_each (module, &tree->modules)
        json_array_append_new(paths, json_text(module->path));
    json_object_update_new(graph,
                           json_pack("{so s[] s[] s[] s[]}", "paths", paths, "names", "modules", "addresses", "sorts"));
}

/* What the function stands for, if that is not just its code. */
static const char *sort_of(const struct tree_function *function)
{
    if (function->state != SAMPLE_RUNNING)
        return function->state == SAMPLE_WAITING ? "waiting" : "runnable";
    if (function->is_inlined)
        return "inlined";
    return function->is_partial ? "partial" : "";
}

uint32_t function_list_add(json_t *graph, const struct tree_function *function)
{
    bool has_module = function->module != NO_INDEX;
    json_t *names = json_object_get(graph, "names");
    json_array_append_new(names, json_text(function->name));
    json_array_append_new(json_object_get(graph, "modules"), has_module ? json_count(function->module) : json_null());
    json_array_append_new(json_object_get(graph, "addresses"), json_address(has_module ? function->address : 0));
    json_array_append_new(json_object_get(graph, "sorts"), json_text(sort_of(function)));
    return (uint32_t)json_array_size(names) - 1;
}
