/* Keeps the list of an application's files, and words the reasons for leaving one as it is. */
#include "jobs/application/files.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "jobs/files/input.h"

#include <string.h>
#include <sys/stat.h>

/* If less of a file's work than this would run in new code, then that is the reason why it gains nothing. */
static const double MIN_MOVED_SHARE = 0.5;

/* The forecast sees only taken branches, and no saved calls or cache misses. So a file with this much of the time is
 * worth measuring whatever its forecast. */
static const double MAJOR_SHARE = 0.2;

void application_files_deinit(struct application_files *files)
{
    vector_for_each (file, &files->all) {
        free(file->path);
        free(file->reason);
        vector_deinit(&file->profiles);
    }
    vector_deinit(&files->all);
    tuning_deinit(&files->tuning);
}

struct application_file *application_file_at(struct application_files *files, const char *path)
{
    vector_for_each (file, &files->all)
        if (strcmp(file->path, path) == 0)
            return file;
    struct stat status;
    uint64_t size = path[0] == '/' && stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
    vector_push(&files->all, (struct application_file){text_copy(path), .size = size});
    return vector_last(&files->all);
}

struct error *add_named_file(struct application_files *files, const char *name)
{
    struct image image;
    TRY(open_input(name, &image));
    char *path = realpath(image.path, NULL);
    struct error *error = path ? NULL : error_from_errno("%s", image.path);
    if (path) {
        struct application_file *file = application_file_at(files, path);
        files->named_count += !file->is_named;
        file->is_named = true;
        warn_if_bolted(&image, files->options->training.listener);
    }
    free(path);
    image_close(&image);
    return error;
}

void leave_file(struct application_file *file, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!file->reason)
        file->reason = text_format_list(format, arguments);
    va_end(arguments);
}

struct error *leave_file_on_error(struct application_file *file, struct error *error)
{
    if (!error || file->is_named)
        return error;
    size_t length = strlen(file->path);
    bool has_subject = strncmp(error->message, file->path, length) == 0 && error->message[length] == ':';
    leave_file(file, "%s", error->message + (has_subject ? length + strlen(": ") : 0));
    error_destroy(error);
    return NULL;
}

static void judge_image(struct selection *selection, const struct image *image, struct application_file *file)
{
    if (image_is_bolted(image))
        leave_file(file, "was already laid out by BOLT");
    else if (!selection_admits_file(selection, image, true))
        leave_file(file, "is excluded by the selection");
    else if (!selection_admits_file(selection, image, false))
        leave_file(file, "is part of the C or C++ runtime, which gains nothing measurable");
}

/* Go, Graft's own outputs and the like are refused on opening. */
static struct error *open_and_judge(struct selection *selection, struct application_file *file)
{
    struct image image;
    TRY(open_input(file->path, &image));
    judge_image(selection, &image, file);
    image_close(&image);
    return NULL;
}

void judge_kind(const struct application_files *files, struct application_file *file)
{
    if (file->is_named || file->reason)
        return;
    if (strcmp(file->path, KERNEL_PATH) == 0)
        leave_file(file, "is the kernel's time, in system calls and page faults");
    else if (strcmp(file->path, JIT_PATH) == 0)
        leave_file(file, "is made at run time, as by a JIT compiler, and lies in no file");
    else if (files->named_count)
        leave_file(file, "is not named with --in");
    else
        error_destroy(leave_file_on_error(file, open_and_judge(files->options->settings.selection, file)));
}

static int compare_shares(const void *left, const void *right)
{
    const struct application_file *a = left;
    const struct application_file *b = right;
    return a->share != b->share ? (a->share < b->share) - (a->share > b->share) : strcmp(a->path, b->path);
}

void judge_files(struct application_files *files, double min_share)
{
    vector_for_each (file, &files->all) {
        if (!file->has_stand_in)
            judge_kind(files, file);
        if (!file->is_named && !file->is_busiest && file->share < min_share)
            leave_file(file, "has too small a share");
    }
    vector_sort(&files->all, compare_shares);
}

void judge_forecast(struct application_file *file)
{
    const struct forecast *forecast = &file->summary.forecast;
    if (file->is_named || forecast_expects_gain(forecast))
        return;
    double moved = (double)forecast->instructions_in_new_code / (double)max_u64(forecast->instructions, 1);
    if (moved < MIN_MOVED_SHARE)
        leave_file(file, "does %.0f%% of its work in functions that cannot move; `graft inspect` says why",
                   100 * (1 - moved));
    else if (file->share < MAJOR_SHARE && !file->is_busiest)
        leave_file(file, "no gain is expected, since a new layout saves too few taken branches");
}
