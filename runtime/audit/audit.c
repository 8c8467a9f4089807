/* An LD_AUDIT library that makes the loader use stand-ins (src/process/launch/stand_in.h), where mounts are
 * forbidden or would come too late.
 *
 * When the loader is about to open a library that has a stand-in, this names the stand-in. When the process is a
 * program that has one, this starts the stand-in in its place, before any of the program's code has run. Stand-ins
 * are looked up by their original's version (abi/audit_protocol.h), so that a file that is built anew does not get
 * the stand-in of the last one. */
#include "../system.h"

#include "base/files/version_format.h"
#include "runtime/abi/audit_protocol.h"

#include <asm/stat.h>
#include <linux/auxvec.h>
#include <linux/elf.h>
#include <linux/uio.h>
#include <linux/un.h>

#define EXPORTED __attribute__((visibility("default")))
#define TUNABLES_PREFIX "GLIBC_TUNABLES="
#define TLS_TUNABLE "glibc.rtld.optional_static_tls="

enum {
    MAX_SEGMENTS = 32,
    SPARE_TLS = 512,     /* what glibc keeps for dlopen by default */
    LIST_CONSISTENT = 0, /* LA_ACT_CONSISTENT */
};

EXPORTED uint32_t la_version(uint32_t version);
EXPORTED const char *la_objsearch(const char *name, const uintptr_t *cookie, uint32_t flag);
EXPORTED uint32_t la_objopen(const void *file, long space, const uintptr_t *cookie);
EXPORTED void la_activity(const uintptr_t *cookie, uint32_t flag);

/* The start of the loader's struct link_map, which is what a cookie points to. */
struct loaded_file {
    uintptr_t bias;
    const char *path; /* empty for the program */
};

/* struct msghdr, and a control message with one descriptor. The kernel's headers have neither. */
struct message {
    void *address;
    uint32_t address_size;
    struct iovec *parts;
    size_t part_count;
    void *control;
    size_t control_size;
    int32_t flags;
};

struct passed_descriptor {
    size_t size;
    int32_t level;
    int32_t type;
    int32_t descriptor;
};

static struct text folder_copy; /* a process title may overwrite the variable */
static const char *folder;      /* NULL without the variable */
static struct text expanded_path;
static struct text link_path;
static char stand_in[PATH_MAX];

/* What is needed to start the program again, while the loader brings in the program's own libraries. */
static struct {
    char **arguments; /* NULL afterwards */
    char **environment;
    const char *tunables;
    uint64_t tls_allowed;
    uint64_t tls_needed;
} start_up;

/* The path of the file's stand-in, valid until the next call; or NULL. */
static const char *linked_stand_in(const char *path)
{
    struct stat status = {0};
    if (!folder || SYSTEM_CALL(__NR_stat, path, &status) != 0)
        return NULL;
    text_set(&link_path, folder);
    text_add(&link_path, "/");
    text_add_decimal(&link_path, file_version_from(status.st_dev, status.st_ino, (uint64_t)status.st_size,
                                                   status.st_mtime, status.st_mtime_nsec));
    int64_t length = SYSTEM_CALL(__NR_readlink, link_path.bytes, stand_in, sizeof stand_in - 1);
    if (length <= 0)
        return NULL;
    stand_in[length] = '\0';
    return SYSTEM_CALL(__NR_stat, stand_in, &status) == 0 ? stand_in : NULL; /* this user may be barred from it */
}

/* Waits for the answer. Returns the descriptor that came with it, or -1. */
static int64_t receive_answer(int64_t channel)
{
    const int32_t close_on_exec = 0x40000000;
    struct passed_descriptor control = {.descriptor = -1};
    char byte;
    struct message message = {
        .parts = &(struct iovec){&byte, 1}, .part_count = 1, .control = &control, .control_size = sizeof control};
    while (SYSTEM_CALL(__NR_recvmsg, channel, &message, close_on_exec) == -EINTR)
        ;
    return control.descriptor;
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
}

/* Connects to the socket at link_path. A path that is too long for a socket's address is given through a descriptor. */
static bool connect_to_graft(int64_t channel, int32_t family)
{
    struct sockaddr_un address = {.sun_family = (uint16_t)family};
    int64_t socket = link_path.length < sizeof address.sun_path ? -1 : system_open(link_path.bytes, O_PATH);
    if (socket >= 0) {
        text_set(&link_path, "/proc/thread-self/fd/");
        text_add_decimal(&link_path, (uint64_t)socket);
    }
    if (link_path.length < sizeof address.sun_path)
        __builtin_memcpy(address.sun_path, link_path.bytes, link_path.length);
    bool is_connected = address.sun_path[0] && SYSTEM_CALL(__NR_connect, channel, &address, sizeof address) == 0;
    if (socket >= 0)
        system_close(socket);
    return is_connected;
}

/* Asks Graft to make a stand-in. Returns a descriptor for the root of the mirror, or -1. */
static int64_t ask_for(const char *path)
{
    const int32_t local_family = 1;
    const int32_t stream = 1;
    text_set(&link_path, folder);
    text_add(&link_path, "/" STAND_IN_SOCKET_NAME);
    if (SYSTEM_CALL(__NR_access, link_path.bytes, 0) != 0 || SYSTEM_CALL(__NR_access, path, 0) != 0)
        return -1;
    int64_t channel = SYSTEM_CALL(__NR_socket, local_family, stream | O_CLOEXEC, 0);
    int64_t mirror = -1;
    if (channel >= 0 && connect_to_graft(channel, local_family)) {
        send_request(channel, path);
        mirror = receive_answer(channel);
    }
    if (channel >= 0)
        system_close(channel);
    return mirror;
}

static const char *stand_in_for_library(const char *path)
{
    const char *found = linked_stand_in(path);
    if (found || !folder)
        return found;
    int64_t mirror = ask_for(path);
    if (mirror >= 0)
        system_close(mirror);
    return linked_stand_in(path);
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

static uint64_t allowed_tls(const char *tunables)
{
    uint64_t size = SPARE_TLS;
    for (; *tunables; tunables++) {
        const char *digit = value_of(tunables, TLS_TUNABLE);
        for (size = digit ? 0 : size; digit && *digit >= '0' && *digit <= '9'; digit++)
            size = size * 10 + (uint64_t)(*digit - '0');
    }
    return size;
}

static uint64_t auxiliary_value(int64_t type)
{
    static Elf64_Dyn entries[64]; /* pairs of words */
    system_read_file("/proc/self/auxv", (char *)entries, sizeof entries);
    for (const Elf64_Dyn *entry = entries; entry->d_tag && entry < entries + 63; entry++)
        if (entry->d_tag == type)
            return entry->d_un.d_val;
    return 0;
}

/* Whether the program can be started again. When the loader itself is the command, it has taken its own arguments
 * away by now. */
static bool can_start_again(void)
{
    return auxiliary_value(AT_BASE);
}

/* The size of a file's TLS segment, with room for alignment. The program headers may lie anywhere in the file. */
static uint64_t tls_size_of(const char *path)
{
    static Elf64_Ehdr header;
    static Elf64_Phdr segments[MAX_SEGMENTS];
    int64_t file = system_open(path, O_RDONLY);
    if (file < 0)
        return 0;
    int64_t size = SYSTEM_CALL(__NR_read, file, &header, sizeof header) == sizeof header
                       ? SYSTEM_CALL(__NR_pread64, file, segments, sizeof segments, header.e_phoff)
                       : 0;
    system_close(file);
    for (size_t i = 0; size > 0 && i < (size_t)size / sizeof *segments && i < header.e_phnum; i++)
        if (segments[i].p_type == PT_TLS)
            return segments[i].p_memsz + segments[i].p_align;
    return 0;
}

static void start_again_with_tls(uint64_t size)
{
    struct text *setting = &link_path;
    text_set(setting, TUNABLES_PREFIX);
    text_add(setting, start_up.tunables);
    text_add(setting, *start_up.tunables ? ":" TLS_TUNABLE : TLS_TUNABLE);
    text_add_decimal(setting, size);
    size_t count = 0;
    while (start_up.environment[count])
        count++;
    char **environment = __builtin_alloca((count + 2) * sizeof *environment);
    char **next = environment;
    *next++ = setting->bytes; /* never last; src/process/launch/stand_in.c says why */
    for (size_t i = 0; i < count; i++)
        if (!value_of(start_up.environment[i], TUNABLES_PREFIX))
            *next++ = start_up.environment[i];
    *next = NULL;
    read_own_path(&expanded_path);
    if (allowed_tls(setting->bytes) == size && can_start_again()) /* a setting that was cut would never end */
        SYSTEM_CALL(__NR_execve, expanded_path.bytes, start_up.arguments, environment);
}

/* With an auditor, glibc sets aside the static TLS before it has seen the program's libraries. If they turn out to
 * need more, the program starts again, before any of its code has run. */
uint32_t la_objopen(const void *file, long space, const uintptr_t *cookie)
{
    (void)cookie;
    if (!start_up.arguments || space)
        return 0;
    start_up.tls_needed += tls_size_of(((const struct loaded_file *)file)->path);
    if (start_up.tls_needed + SPARE_TLS > start_up.tls_allowed)
        start_again_with_tls(2 * start_up.tls_needed + SPARE_TLS);
    return 0;
}

void la_activity(const uintptr_t *cookie, uint32_t flag)
{
    if (flag == LIST_CONSISTENT && !*((const struct loaded_file *)*cookie)->path)
        start_up.arguments = NULL;
}

static const char *find_variable(char **environment, const char *prefix)
{
    for (char **variable = environment; variable && *variable; variable++)
        if (value_of(*variable, prefix))
            return value_of(*variable, prefix);
    return NULL;
}

/* Execs the program's stand-in, if it has one. Started through the mirror's descriptor, the stand-in has its
 * original's path in /proc/self/exe, so whatever it does beside itself happens in the real folder. Started by its
 * own path, it works in the mirror. */
static void start_stand_in(const char *own_path, char **arguments, char **environment)
{
    int64_t mirror = ask_for(own_path);
    const char *program = linked_stand_in("/proc/self/exe");
    const char *in_folder = program ? value_of(program, folder) : NULL;
    const char *in_mirror = in_folder ? value_of(in_folder, "/" STAND_IN_ROOT_NAME "/") : NULL;
    if (in_mirror && mirror >= 0)
        SYSTEM_CALL(__NR_execveat, mirror, in_mirror, arguments, environment, 0);
    if (mirror >= 0)
        system_close(mirror);
    if (program)
        SYSTEM_CALL(__NR_execve, program, arguments, environment);
}

/* After the execveat in start_stand_in, AT_EXECFN is "/dev/fd/N/PATH", though the descriptor is closed. This leaves
 * "/PATH". */
static void mend_executable_name(const char *own_path)
{
    char *name = (char *)auxiliary_value(AT_EXECFN);
    const char *rest = name ? value_of(name, "/dev/fd/") : NULL;
    while (rest && *rest >= '0' && *rest <= '9')
        rest++;
    const char *end = rest && *own_path ? value_of(rest, own_path) : NULL;
    if (end && !*end)
        while (rest <= end)
            *name++ = *rest++;
}

/* glibc passes main's arguments to constructors too. */
__attribute__((constructor)) static void start(int argument_count, char **arguments, char **environment)
{
    (void)argument_count;
    const char *tunables = find_variable(environment, TUNABLES_PREFIX);
    const char *variable = find_variable(environment, STAND_IN_VARIABLE "=");
    text_set(&folder_copy, variable ? variable : "");
    folder = variable ? folder_copy.bytes : NULL;
    start_up.arguments = folder ? arguments : NULL;
    start_up.environment = environment;
    start_up.tunables = tunables ? tunables : "";
    start_up.tls_allowed = allowed_tls(start_up.tunables);
    if (!folder)
        return;
    read_own_path(&expanded_path);
    start_stand_in(expanded_path.bytes, arguments, environment);
    mend_executable_name(expanded_path.bytes);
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
    const char *replacement = stand_in_for_library(path);
    return replacement ? replacement : name;
}
