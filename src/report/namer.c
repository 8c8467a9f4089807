/* Looks up missing function names in debug information, which is opened once for each build ID. */
#include "report/namer.h"

#include "base/memory.h"
#include "report/names.h"

struct source_map *namer_build(struct namer *namer, const char *path, const struct build_id *id)
{
    vector_for_each (build, &namer->builds)
        if (build_ids_equal(&(*build)->id, id))
            return &(*build)->map;
    struct named_build *build = allocate(1, sizeof *build);
    build->id = *id;
    source_map_open_build(path, id, &build->map);
    vector_push(&namer->builds, build);
    return &build->map;
}

char *namer_function(struct namer *namer, const char *path, const struct build_id *id, uint64_t address,
                     const char *recorded)
{
    const struct symbol *symbol =
        recorded && *recorded ? NULL : source_map_function_at(namer_build(namer, path, id), address);
    return readable_name(symbol ? symbol->name : recorded, address);
}

void namer_deinit(struct namer *namer)
{
    vector_for_each (build, &namer->builds) {
        source_map_close(&(*build)->map);
        free(*build);
    }
    vector_deinit(&namer->builds);
}
