/* The loader's half of standing in, where mounts are forbidden or come too late: an LD_AUDIT library.
 *
 * When the loader is about to open a library that has a stand-in, this names the stand-in. When the process is a
 * program that has one, this starts the stand-in in its place, before any of the program's code has run. The
 * variable names a folder in which each stand-in is linked under its original's device and inode. */
#include "../system.h"

#include "launch/audit_protocol.h"

#include <asm/stat.h>
#include <linux/un.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED uint32_t la_version(uint32_t version);
EXPORTED const char *la_objsearch(const char *name, const uintptr_t *cookie, uint32_t flag);

/* The start of the loader's struct link_map, which is what a cookie points to. */
struct loaded_file {
    uintptr_t bias;
    const char *path; /* empty for the program */
};

static const char *folder;
static struct text expanded_path;
static struct text link_path;
static char stand_in[PATH_MAX];

static const char *linked_stand_in(const char *path)
{
    struct stat status = {0};
    if (!folder || SYSTEM_CALL(__NR_stat, path, &status) != 0)
        return NULL;
    text_set(&link_path, folder);
    text_add(&link_path, "/");
    text_add_decimal(&link_path, status.st_dev);
    text_add(&link_path, "-");
    text_add_decimal(&link_path, status.st_ino);
    int64_t length = SYSTEM_CALL(__NR_readlink, link_path.bytes, stand_in, sizeof stand_in - 1);
    if (length <= 0)
        return NULL;
    stand_in[length] = '\0';
    return stand_in;
}

static void send_request(int64_t channel, const char *path)
{
    const int32_t no_signal = 0x4000;
    const int32_t writing = 1;
    struct text *request = &link_path;
    int64_t length = path[0] == '/' ? 0 : SYSTEM_CALL(__NR_getcwd, stand_in, sizeof stand_in);
    text_set(request, length > 0 ? stand_in : "");
    text_add(request, length > 0 ? "/" : "");
    text_add(request, path);
    SYSTEM_CALL(__NR_sendto, channel, request->bytes, request->length, no_signal);
    SYSTEM_CALL(__NR_shutdown, channel, writing);
    while (SYSTEM_CALL(__NR_read, channel, stand_in, 1) == -EINTR)
        ;
}

static bool ask_for(const char *path)
{
    const int32_t local_family = 1;
    const int32_t stream = 1;
    struct sockaddr_un address = {.sun_family = local_family};
    text_set(&link_path, folder);
    text_add(&link_path, "/" STAND_IN_SOCKET_NAME);
    if (link_path.length >= sizeof address.sun_path || SYSTEM_CALL(__NR_access, link_path.bytes, 0) != 0 ||
        SYSTEM_CALL(__NR_access, path, 0) != 0)
        return false;
    __builtin_memcpy(address.sun_path, link_path.bytes, link_path.length);
    int64_t channel = SYSTEM_CALL(__NR_socket, local_family, stream | O_CLOEXEC, 0);
    bool is_connected = channel >= 0 && SYSTEM_CALL(__NR_connect, channel, &address, sizeof address) == 0;
    if (is_connected)
        send_request(channel, path);
    if (channel >= 0)
        system_close(channel);
    return is_connected;
}

static const char *stand_in_for(const char *path, const char *name)
{
    const char *found = linked_stand_in(path);
    return !found && folder && ask_for(name) ? linked_stand_in(path) : found;
}

static void read_own_path(struct text *path)
{
    int64_t length = SYSTEM_CALL(__NR_readlink, "/proc/self/exe", path->bytes, sizeof path->bytes - 1);
    path->length = length > 0 ? (size_t)length : 0;
    path->bytes[path->length] = '\0';
}

static const char *value_of(const char *variable, const char *prefix)
{
    for (; *prefix; prefix++, variable++)
        if (*variable != *prefix)
            return NULL;
    return variable;
}

/* glibc passes these to constructors. */
__attribute__((constructor)) static void start(int argument_count, char **arguments, char **environment)
{
    (void)argument_count;
    for (char **variable = environment; variable && *variable && !folder; variable++)
        folder = value_of(*variable, STAND_IN_VARIABLE "=");
    read_own_path(&expanded_path);
    const char *program = stand_in_for("/proc/self/exe", expanded_path.bytes);
    if (program)
        SYSTEM_CALL(__NR_execve, program, arguments, environment);
}

uint32_t la_version(uint32_t version)
{
    return version;
}

/* The loader expands $ORIGIN in a name that was given to dlopen only after it has asked here. */
static const char *expand_origin(const char *name, const struct loaded_file *caller)
{
    const char *rest = value_of(name, "$ORIGIN/");
    rest = rest ? rest : value_of(name, "${ORIGIN}/");
    if (!rest)
        return name;
    struct text *path = &expanded_path;
    text_set(path, caller->path);
    if (!path->length)
        read_own_path(path);
    while (path->length && path->bytes[path->length - 1] != '/')
        path->length--;
    text_add(path, rest);
    return path->bytes;
}

const char *la_objsearch(const char *name, const uintptr_t *cookie, uint32_t flag)
{
    (void)flag;
    const char *letter = name;
    while (*letter && *letter != '/')
        letter++;
    if (!*letter)
        return name; /* a bare name comes again, with a folder */
    const char *path = expand_origin(name, (const struct loaded_file *)*cookie);
    const char *replacement = stand_in_for(path, path);
    return replacement ? replacement : name;
}
