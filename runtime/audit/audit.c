/* The loader's half of standing in, where mounts are forbidden or come too late: an LD_AUDIT library.
 *
 * When the loader is about to open a library that has a stand-in, this names the stand-in. When the process is a
 * program that has one, this starts the stand-in in its place, before any of the program's code has run. The
 * variable names a folder in which each stand-in is linked under its original's device, inode and time of
 * change, so that a file that is built anew does not get the stand-in of the last one. */
#include "../system.h"

#include "launch/audit_protocol.h"

#include <asm/stat.h>
#include <linux/auxvec.h>
#include <linux/elf.h>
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

static const char *folder;
static struct text expanded_path;
static struct text link_path;
static char stand_in[PATH_MAX];

/* While the loader brings in the program's own libraries. */
static struct {
    char **arguments; /* NULL afterwards */
    char **environment;
    const char *tunables;
    uint64_t tls_allowed;
    uint64_t tls_needed;
} start_up;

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
    text_add(&link_path, "-");
    text_add_decimal(&link_path, status.st_mtime * 1000000000 + status.st_mtime_nsec);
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

/* When the loader itself is the command, it has taken its own arguments away by now. */
static bool can_start_again(void)
{
    static Elf64_Dyn entries[64]; /* pairs of words */
    system_read_file("/proc/self/auxv", (char *)entries, sizeof entries);
    for (const Elf64_Dyn *entry = entries; entry->d_tag && entry < entries + 63; entry++)
        if (entry->d_tag == AT_BASE)
            return entry->d_un.d_val;
    return false;
}

static uint64_t tls_size_of(const char *path)
{
    static struct {
        Elf64_Ehdr header;
        Elf64_Phdr segments[MAX_SEGMENTS];
    } file;
    int64_t size = system_read_file(path, (char *)&file, sizeof file);
    for (size_t i = 0; size > 0 && file.header.e_phoff == sizeof file.header && i < file.header.e_phnum; i++)
        if (i < MAX_SEGMENTS && file.segments[i].p_type == PT_TLS)
            return file.segments[i].p_memsz + file.segments[i].p_align;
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
    for (size_t i = 0; i < count; i++)
        if (!value_of(start_up.environment[i], TUNABLES_PREFIX))
            *next++ = start_up.environment[i];
    next[0] = setting->bytes;
    next[1] = NULL;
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

/* glibc passes these to constructors. */
__attribute__((constructor)) static void start(int argument_count, char **arguments, char **environment)
{
    (void)argument_count;
    const char *tunables = find_variable(environment, TUNABLES_PREFIX);
    folder = find_variable(environment, STAND_IN_VARIABLE "=");
    start_up.arguments = folder ? arguments : NULL;
    start_up.environment = environment;
    start_up.tunables = tunables ? tunables : "";
    start_up.tls_allowed = allowed_tls(start_up.tunables);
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
