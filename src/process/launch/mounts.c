/* Enters namespaces and makes mounts. That always happens in a child, so Graft's own view of the files never
 * changes. */
#include "process/launch/mounts.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static bool write_setting(const char *path, const char *text)
{
    int descriptor = open(path, O_WRONLY | O_CLOEXEC);
    bool written = descriptor >= 0 && write(descriptor, text, strlen(text)) > 0;
    if (descriptor >= 0)
        close(descriptor);
    return written;
}

static bool map_to_itself(const char *path, unsigned id)
{
    char line[32];
    snprintf(line, sizeof line, "%u %u 1", id, id);
    return write_setting(path, line);
}

/* Root gets no user namespace: in one, the command could not change to another user. */
static enum mount_rights enter_namespaces(void)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    enum mount_rights rights = unshare(CLONE_NEWNS) == 0 ? MOUNTS_ALLOWED : MOUNTS_FORBIDDEN;
    if (rights == MOUNTS_FORBIDDEN && user != 0 && unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
        write_setting("/proc/self/setgroups", "deny") && map_to_itself("/proc/self/uid_map", user) &&
        map_to_itself("/proc/self/gid_map", group))
        rights = MOUNTS_NEED_USER_NAMESPACE;
    return rights != MOUNTS_FORBIDDEN && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0 ? rights
                                                                                              : MOUNTS_FORBIDDEN;
}

bool enter_private_mounts(void)
{
    return enter_namespaces() != MOUNTS_FORBIDDEN;
}

bool bind_mount(const char *source, const char *target)
{
    return mount(source, target, NULL, MS_BIND, NULL) == 0;
}

/* Zero if the child did not exit by itself. */
static int exit_status_of(pid_t child)
{
    int status = 0;
    return child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

enum mount_rights find_mount_rights(const char *folder)
{
    pid_t child = fork();
    if (child == 0) {
        enum mount_rights rights = enter_namespaces();
        _exit(rights != MOUNTS_FORBIDDEN && bind_mount(folder, folder) ? (int)rights : MOUNTS_FORBIDDEN);
    }
    return (enum mount_rights)exit_status_of(child);
}

static bool detach_into(const char *folder, int descriptor)
{
    if (!enter_private_mounts() || !bind_mount(folder, folder))
        return false;
    int opened = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool is_detached = opened >= 0 && umount2(folder, MNT_DETACH) == 0 && dup3(opened, descriptor, O_CLOEXEC) >= 0;
    if (opened >= 0)
        close(opened);
    return is_detached;
}

/* The child shares this process's descriptors, and puts the mount in the place of one that is set aside for it. */
int open_detached_mount(const char *folder)
{
    int descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return -1;
    pid_t child = (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, NULL, NULL, NULL, 0);
    if (child == 0)
        _exit(detach_into(folder, descriptor));
    if (exit_status_of(child))
        return descriptor;
    close(descriptor);
    return -1;
}
