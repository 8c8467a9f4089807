/* Lists the ingredients of an instrumented file, and hashes the list. Whatever instrumenting reads must be listed here,
 * unless it is bound afterwards (rewrite/emit/binding.h). */
#include "jobs/record/cache_key.h"

#include "base/files/file.h"
#include "base/files/hash_cache.h"
#include "base/files/version.h"
#include "jobs/record/providers.h"
#include "jobs/select/rule_words.h"
#include "recording/folder.h"
#include "symbolize/debug_file.h"

#include <link.h>

/* Adds the contents of the file at `path`, which may be NULL for none. */
static bool add_file(byte_buffer *list, const char *path)
{
    struct sha256 hash = {0};
    bool is_read = !path || sha256_of_path_cached(path, &hash);
    buffer_append(list, &hash, sizeof hash);
    return is_read;
}

static int add_loaded_library(struct dl_phdr_info *library, size_t size, void *list)
{
    (void)size;
    if (library->dlpi_name[0] == '/')
        buffer_uleb(list, file_version(library->dlpi_name, 0));
    return 0;
}

/* Graft's libraries count as part of its build, since they decode the instructions and read the DWARF. */
static bool add_own_build(byte_buffer *list)
{
    dl_iterate_phdr(add_loaded_library, list);
    return add_file(list, "/proc/self/exe");
}

static void add_input(byte_buffer *list, const struct image *image)
{
    struct sha256 contents = sha256_of(image->file);
    char *real_path = realpath(image->path, NULL);
    buffer_append(list, &contents, sizeof contents);
    buffer_text(list, image->path);
    buffer_text(list, real_path ? real_path : "");
    buffer_u8(list, file_is_private(image->path));
    free(real_path);
}

static void add_options(byte_buffer *list, const struct instrument_options *options)
{
    const struct memory_options *memory = &options->memory;
    const uint64_t numbers[] = {
        options->kind,     options->is_exact,   options->is_named,
        memory->skip,      memory->limit,       memory->max_size,
        memory->has_pages, memory->packer != 0, options->next_run_number ? *options->next_run_number : UINT64_MAX,
    };
    buffer_append(list, numbers, sizeof numbers);
    buffer_append(list, &options->calls, sizeof options->calls);
}

/* The patterns are added in their own order too, since an entry says by position which of them matched. */
static void add_rules(byte_buffer *list, const struct selection *selection)
{
    text_vector words = {0};
    selection_to_words(selection, &words);
    buffer_uleb(list, words.count);
    vector_for_each (word, &words)
        buffer_text(list, *word);
    vector_for_each (pattern, &selection->patterns)
        buffer_u8(list, (uint8_t)pattern->kind);
    texts_deinit(&words);
}

/* Opening the internal libraries also notes which of the user's names for them matched, as selecting would. */
static bool add_internal_libraries(byte_buffer *list, const struct image *image,
                                   const struct instrument_options *options)
{
    struct internal_libraries *libraries = &options->selection->internal;
    if (!selection_needs_internal_libraries(options->selection, instrument_defaults(options)))
        return true;
    bool is_read = true;
    buffer_u8(list, library_is_internal(libraries, image));
    buffer_uleb(list, libraries->default_count);
    buffer_uleb(list, libraries->images.count);
    buffer_uleb(list, libraries->removed_images.count);
    vector_for_each (library, &libraries->images)
        is_read &= add_file(list, library->path);
    vector_for_each (library, &libraries->removed_images)
        is_read &= add_file(list, library->path);
    return is_read;
}

/* Counting without rules reads no debug information, so it must not make debuginfod fetch any. The file at the path
 * counts too, since it differs from the input while `graft install` has replaced it. */
static bool add_debug_files(byte_buffer *list, const struct image *image, const struct instrument_options *options)
{
    if (options->kind == RECORDING_COUNTS && !options->selection->given)
        return true;
    struct source_map sources;
    error_destroy(source_map_open(image->path, &sources));
    const struct image *dwarf = source_map_dwarf_image(&sources);
    char *supplement = dwarf->path ? debug_file_supplement(dwarf) : NULL;
    bool is_read =
        add_file(list, sources.image.path) && add_file(list, sources.debug.path) && add_file(list, supplement);
    free(supplement);
    source_map_close(&sources);
    return is_read;
}

/* The description names the files that provide the imports, and their addresses there. */
static bool add_providers(byte_buffer *list, const struct image *image, const struct instrument_options *options)
{
    buffer_u8(list, options->traces_imports);
    if (!options->traces_imports)
        return true;
    struct providers providers;
    bool is_read = true;
    providers_open(image, &providers);
    vector_for_each (path, &providers.real_paths) {
        buffer_text(list, *path);
        is_read &= add_file(list, *path);
    }
    if (options->selection->given >> RULE_VALUES & 1) /* their DWARF gives prototypes */
        vector_for_each (library, &providers.libraries)
            is_read &= add_debug_files(list, library, options);
    providers_close(&providers);
    return is_read;
}

bool make_cache_key(const struct image *image, const struct instrument_options *options, struct sha256 *key)
{
    byte_buffer list = {0};
    add_input(&list, image);
    add_options(&list, options);
    add_rules(&list, options->selection);
    bool is_complete = add_own_build(&list) && add_internal_libraries(&list, image, options) &&
                       add_debug_files(&list, image, options) && add_providers(&list, image, options);
    *key = sha256_of(buffer_span(&list, 0));
    vector_deinit(&list);
    return is_complete;
}
