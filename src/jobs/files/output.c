/* Writes the output, and warns of what may keep it from working as its original did. */
#include "jobs/files/output.h"

#include "base/files/access.h"
#include "base/files/file.h"
#include "base/numbers.h"
#include "jobs/files/overwriting.h"
#include "process/launch/loaded_files.h"

#include <string.h>

#define OWN_PATH "/proc/self/exe"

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

static const char *why_place_matters(const struct image *image)
{
    static const int64_t tags[] = {DT_RUNPATH, DT_RPATH, DT_NEEDED};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        const char *text = image_dynamic_text(image, tags[i]);
        if (text && (strstr(text, "$ORIGIN") || strstr(text, "${ORIGIN}")))
            return "finds its libraries by $ORIGIN";
    }
    bool has_own_path = is_dynamic_program(image) /* since every libc holds this text */ &&
                        memmem(image->file.bytes, image->file.size, OWN_PATH, strlen(OWN_PATH));
    return has_own_path ? "may find its files by " OWN_PATH : NULL;
}

static void warn_of_place(const struct image *input, const char *path, const struct listener *listener)
{
    char *home = path_real_folder(input->path);
    char *folder = path_folder(path);
    const char *cause = file_is_same(home, folder) ? NULL : why_place_matters(input);
    if (cause)
        listener->warn("%s %s, so %s may work only in %s", input->path, cause, path, home);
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
    warn_of_place(input, path, listener);
    return NULL;
}
