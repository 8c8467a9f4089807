/* Finds a recording's writers: another Graft by its lock on the folder, and an instrumented process by its shared
 * mappings in /proc. */
#include "recording/in_use.h"

#include "base/files/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    RETRIES = 20, /* give a process that has just been killed the time to go */
    MICROSECONDS_BETWEEN_RETRIES = 10000,
};

/* An exclusive lock needs a descriptor that is open for writing, which a folder cannot have. So every user takes a
 * shared lock, and then asks whether there is another. */
int recording_lock(const char *path)
{
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (lock >= 0)
        fcntl(lock, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    return lock;
}

static bool is_locked_by_another(int lock)
{
    struct flock other = {.l_type = F_WRLCK};
    return fcntl(lock, F_OFD_GETLK, &other) == 0 && other.l_type != F_UNLCK;
}

struct error *check_no_other_graft(const char *path, int lock)
{
    for (uint32_t retry = 0; is_locked_by_another(lock); retry++) {
        if (retry == RETRIES)
            return error_create("%s: another Graft is recording into it; let that one finish, add to it with --append, "
                                "or choose another name with -o",
                                path);
        usleep(MICROSECONDS_BETWEEN_RETRIES);
    }
    return NULL;
}

static bool has_shared_mapping(const char *process, const char *prefix)
{
    char *path = text_format("/proc/%s/maps", process);
    FILE *maps = fopen(path, "re");
    char *line = NULL;
    size_t capacity = 0;
    bool has_one = false;
    while (maps && !has_one && getline(&line, &capacity, maps) > 0)
        has_one = strstr(line, " rw-s ") && strstr(line, prefix) && !strstr(line, " (deleted)\n");
    if (maps)
        fclose(maps);
    free(line);
    free(path);
    return has_one;
}

static bool stays_mapped(const char *process, const char *prefix)
{
    for (uint32_t retry = 0; has_shared_mapping(process, prefix); retry++) {
        if (retry == RETRIES)
            return true;
        usleep(MICROSECONDS_BETWEEN_RETRIES);
    }
    return false;
}

struct error *check_no_process_records(const char *path)
{
    char *folder = realpath(path, NULL);
    char *prefix = text_format(" %s/", folder ? folder : path);
    text_vector names = {0};
    struct error *error = NULL;
    error_destroy(folder_list("/proc", &names));
    vector_for_each (name, &names)
        if (!error && strtol(*name, NULL, 10) > 0 && stays_mapped(*name, prefix))
            error = error_create("%s: process %s is still recording into it; end that process, add to it with "
                                 "--append, or choose another name with -o",
                                 path, *name);
    texts_deinit(&names);
    free(prefix);
    free(folder);
    return error;
}
