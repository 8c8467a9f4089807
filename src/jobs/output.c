#include "jobs/output.h"

#include "base/file.h"
#include "base/numbers.h"
#include "launch/loaded_files.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_PATH "/proc/self/exe"

struct error *check_not_input(const char *input, const char *path)
{
    if (!file_is_same(input, path))
        return NULL;
    return error_create("%s: is the input itself, which Graft never overwrites; choose another name with -o", path);
}

struct error *check_output(const struct image *input, const char *path)
{
    TRY(check_not_input(input->path, path));
    return file_check_writable(path);
}

/* The output belongs to whoever runs Graft, and must not run as that user unless the input did. */
static mode_t mode_for_copy(const struct stat *input)
{
    mode_t mode = input->st_mode & 07777;
    if (input->st_uid != geteuid())
        mode &= ~(mode_t)S_ISUID;
    if (input->st_gid != getegid())
        mode &= ~(mode_t)S_ISGID;
    return mode;
}

static const char *why_place_matters(const struct image *image)
{
    static const int64_t tags[] = {DT_RUNPATH, DT_RPATH, DT_NEEDED};
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        const char *text = image_dynamic_text(image, tags[i]);
        if (text && (strstr(text, "$ORIGIN") || strstr(text, "${ORIGIN}")))
            return "finds its libraries by $ORIGIN";
    }
    bool has_own_path = is_dynamic_program(image) /* any libc has the text */ &&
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
    struct stat status;
    if (stat(input->path, &status) != 0)
        return error_from_errno("%s", input->path);
    TRY(check_output(input, path));
    TRY(file_write(path, buffer_span(contents, 0), mode_for_copy(&status)));
    warn_of_place(input, path, listener);
    return NULL;
}

struct error *check_not_recorded(const char *module, const char *output)
{
    if (!file_is_same(module, output))
        return NULL;
    return error_create("%s: is a recorded program, which Graft never overwrites; choose another name", output);
}
