/* Writes the output, and warns of what may keep it from working as its original did. */
#include "jobs/files/output.h"

#include "base/files/access.h"
#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "jobs/files/overwriting.h"
#include "jobs/select/internal_libraries.h"
#include "process/launch/loaded_files.h"

#include <string.h>

#define OWN_PATH "/proc/self/exe"

enum {
    MAX_LAUNCHER_SIZE = 1 << 18
};

typedef VECTOR(struct image) image_vector;

struct error *check_output(const struct image *input, const char *path)
{
    TRY(check_not_input(input->path, path));
    TRY(check_not_debug_file(input, path));
    TRY(file_check_writable(path));
    sweep_beside(path);
    return NULL;
}

static void warn_of_losses(const struct image *input, const char *path, uint32_t losses,
                           const struct listener *listener)
{
    /* In the order of the bits of enum access_loss. */
    static const char *const names[] = {"owner",        "group", "set-user-ID bit", "set-group-ID bit",
                                        "capabilities", "ACL",   "security label",  "mode"};
    byte_buffer list = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (losses >> i & 1)
            buffer_print(&list, "%s%s", !list.count ? "" : losses >> i > 1 ? ", " : " and ", names[i]);
    if (list.count)
        listener->warn("%s: lacks the %.*s of %s; to keep that, run Graft as root and write to a file system that can "
                       "hold it",
                       path, (int)list.count, (const char *)list.items, input->path);
    vector_deinit(&list);
}

static bool uses_origin(const struct image *image)
{
    vector_for_each (entry, &image->dynamic) {
        bool is_path = entry->d_tag == DT_RUNPATH || entry->d_tag == DT_RPATH || entry->d_tag == DT_NEEDED;
        const char *text = is_path ? image_dynamic_string(image, entry->d_un.d_val) : "";
        if (strstr(text, "$ORIGIN") || strstr(text, "${ORIGIN}"))
            return true;
    }
    return false;
}

static bool names_own_path(const struct image *image)
{
    return memmem(image->file.bytes, image->file.size, OWN_PATH, strlen(OWN_PATH));
}

/* Opens the libraries that `user` needs, and appends those that are new. The C library and its kin are left out, since
 * they ask for the program's path only for their own messages and for $ORIGIN. */
static void add_needed_libraries(struct image user, struct internal_libraries *internal, image_vector *libraries)
{
    vector_for_each (entry, &user.dynamic) {
        struct image library;
        if (entry->d_tag != DT_NEEDED || !open_library(&user, image_dynamic_string(&user, entry->d_un.d_val), &library))
            continue;
        bool is_wanted = !library_is_internal(internal, &library);
        vector_for_each (known, libraries)
            is_wanted &= !file_is_same(known->path, library.path);
        if (is_wanted)
            vector_push(libraries, library);
        else
            image_close(&library);
    }
}

/* A program may leave it to a library to find its files. Only a small one, a launcher, is likely to leave that to the
 * libraries of its libraries. */
static char *why_libraries_mind_place(const struct image *program)
{
    struct internal_libraries internal = {0};
    image_vector libraries = {0};
    char *cause = NULL;
    add_needed_libraries(*program, &internal, &libraries);
    for (size_t i = 0; !cause && i < libraries.count; i++) {
        if (names_own_path(&libraries.items[i]))
            cause = text_format("uses %s, which may find the program's files by " OWN_PATH,
                                path_base_name(libraries.items[i].path));
        else if (program->file.size <= MAX_LAUNCHER_SIZE)
            add_needed_libraries(libraries.items[i], &internal, &libraries);
    }
    vector_for_each (library, &libraries)
        image_close(library);
    vector_deinit(&libraries);
    internal_libraries_deinit(&internal);
    return cause;
}

/* Words for a warning, which the caller frees; or NULL if nothing shows that the file depends on its place. */
static char *why_place_matters(const struct image *image)
{
    if (uses_origin(image))
        return text_copy("finds its libraries by $ORIGIN");
    if (!is_dynamic_program(image)) /* a static one holds a C library, and that may name OWN_PATH for itself */
        return NULL;
    return names_own_path(image) ? text_copy("may find its files by " OWN_PATH) : why_libraries_mind_place(image);
}

void warn_of_place(const struct image *input, const char *path, const struct listener *listener)
{
    char *home = path_real_folder(input->path);
    char *folder = path_folder(path);
    char *cause = file_is_same(home, folder) ? NULL : why_place_matters(input);
    if (cause)
        listener->warn("%s %s, so %s may work only in %s", input->path, cause, path, home);
    free(cause);
    free(folder);
    free(home);
}

struct error *write_output(const struct image *input, const char *path, const byte_buffer *contents,
                           const struct listener *listener)
{
    uint32_t losses = 0;
    TRY(check_not_input(input->path, path));
    TRY(file_write_like(path, buffer_span(contents, 0), file_snapshot_descriptor(input->file), true, &losses));
    warn_of_losses(input, path, losses, listener);
    return NULL;
}
