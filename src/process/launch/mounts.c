/* Enters namespaces and makes mounts. That happens only in a process that is about to exec, or in a child that tries
 * it out, so the view of the files never changes under a Graft that still has work to do. */
#include "process/launch/mounts.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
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

static bool enter_user_namespace(void)
{
    uid_t user = geteuid();
    gid_t group = getegid();
    return unshare(CLONE_NEWUSER) == 0 && write_setting("/proc/self/setgroups", "deny") &&
           map_to_itself("/proc/self/uid_map", user) && map_to_itself("/proc/self/gid_map", group);
}

static bool enter_mount_namespace(void)
{
    return unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;
}

static bool enter_both_namespaces(void)
{
    return enter_user_namespace() && enter_mount_namespace();
}

/* Root gets no user namespace: in one, the command could not change to another user. */
static enum mount_rights enter_namespaces(void)
{
    if (enter_mount_namespace())
        return MOUNTS_ALLOWED;
    return geteuid() && enter_both_namespaces() ? MOUNTS_NEED_USER_NAMESPACE : MOUNTS_FORBIDDEN;
}

bool enter_private_mounts(void)
{
    return enter_namespaces() != MOUNTS_FORBIDDEN;
}

bool bind_mount(const char *source, const char *target)
{
    return mount(source, target, NULL, MS_BIND, NULL) == 0;
}

/* A remount must repeat the flags that the mount has, since a user namespace may not clear them. The kernel keeps those
 * for access times by itself. */
bool bind_read_only(const char *source, const char *target)
{
    struct statvfs file_system;
    if (statvfs(source, &file_system) != 0 || !bind_mount(source, target))
        return false;
    uint64_t kept = file_system.f_flag & (ST_NOSUID | ST_NODEV | ST_NOEXEC); /* they equal the MS_ flags */
    if (mount(NULL, target, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, NULL) == 0)
        return true;
    umount2(target, MNT_DETACH);
    return false;
}

bool is_mount_point(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, 0, &status) == 0 && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT);
}

/* Zero if the child did not exit by itself. */
static int exit_status_of(pid_t child)
{
    int status = 0;
    return child > 0 && waitpid(child, &status, __WALL) == child && WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

/* The child sends no signal when it ends, so it works whether SIGCHLD is ignored or blocked, and leaves none pending.
 * It leaves no core file if a seccomp filter kills it. */
static bool succeeds_in_child(bool (*step)(void))
{
    pid_t child = (pid_t)syscall(SYS_clone, 0, NULL, NULL, NULL, 0);
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        _exit(step());
    }
    return exit_status_of(child);
}

/* A filter may answer a forbidden call by killing the process, as systemd's do. */
static bool has_seccomp_filter(void)
{
    return prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0;
}

bool try_private_mounts(void)
{
    return (!has_seccomp_filter() || succeeds_in_child(enter_mount_namespace)) && enter_mount_namespace();
}

/* There is no way back from a user namespace, and a security module may allow one but forbid all use of it. So a child
 * goes first. It makes no mount namespace unless it must, since ending one is slow. */
bool try_user_namespace(void)
{
    return succeeds_in_child(has_seccomp_filter() ? enter_both_namespaces : enter_user_namespace) &&
           enter_both_namespaces();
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
