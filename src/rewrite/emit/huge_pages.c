/* Implements --huge-pages. The new code starts on a huge page, and a little start-up code (runtime/abi/huge_pages.h)
 * asks the kernel for such pages before it goes on to the file's own. */
#include "runtime/abi/huge_pages.h"
#include "base/embed.h"
#include "rewrite/emit/emitter.h"

#include <string.h>

EMBED_FILE(starter_file, GUEST_FOLDER "/huge_pages.elf")

/* Finds what runs first: a program's entry point, or a library's DT_INIT function. Sets `old` to its address, which
 * is zero if there is none, and returns the field of the extension that replaces it. */
static uint64_t *start_of(const struct image *image, struct extension *extension, uint64_t *old)
{
    bool is_program = image->header.e_entry &&
                      (image->header.e_type == ET_EXEC || (image_dynamic_value(image, DT_FLAGS_1) & DF_1_PIE) ||
                       (image_interpreter(image) && !image_dynamic_value(image, DT_SONAME)));
    *old = is_program ? image->header.e_entry : image_dynamic_value(image, DT_INIT);
    return is_program ? &extension->entry : &extension->initializer;
}

struct error *check_huge_pages(const struct image *image)
{
    uint64_t old;
    start_of(image, &(struct extension){0}, &old);
    return old ? NULL
               : error_create("%s: has no DT_INIT function, in which to ask for huge pages; leave out --huge-pages",
                              image->path);
}

struct error *open_huge_page_starter(struct emitter *emitter)
{
    return open_guest(starter_file(), &emitter->runtime);
}

void configure_huge_pages(struct emitter *emitter)
{
    const struct placed_runtime *runtime = &emitter->runtime;
    uint64_t old;
    uint64_t *start = start_of(emitter->program->image, &emitter->extension, &old);
    *start = start == &emitter->extension.entry ? runtime->program_starter : runtime->library_starter;
    const struct huge_pages_config config = {(int64_t)(old - runtime->config),
                                             (int64_t)(emitter->code_address - runtime->config), emitter->huge_size};
    memcpy(emitter->code.items + (runtime->config - emitter->code_address), &config, sizeof config);
}
