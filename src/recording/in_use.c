#include "recording/in_use.h"

#include "base/files/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    LOOKS = 20, /* give a process that has just been killed the time to go */
    MICROSECONDS_BETWEEN_LOOKS = 10000,
};

/* A folder can only be opened for reading, so all holders have a shared lock, and each asks whether there is another.
 */
int recording_hold(const char *path)
{
    int hold = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (hold >= 0)
        fcntl(hold, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    return hold;
}

static bool is_held_by_another(int hold)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(hold, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

struct error *check_no_other_graft(const char *path, int hold)
{
    for (uint32_t look = 0; is_held_by_another(hold); look++) {
        if (look == LOOKS)
            return error_create("%s: another Graft is recording into it; let that one finish, add to it with --append, "
                                "or choose another name with -o",
                                path);
        usleep(MICROSECONDS_BETWEEN_LOOKS);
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
    for (uint32_t look = 0; has_shared_mapping(process, prefix); look++) {
        if (look == LOOKS)
            return true;
        usleep(MICROSECONDS_BETWEEN_LOOKS);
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
