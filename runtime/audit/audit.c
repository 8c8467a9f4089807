/* The loader's LD_AUDIT interface, as both libraries of this folder use it; see the header. It also keeps the static
 * TLS large enough, which an auditor's presence would otherwise prevent. */
#include "audit.h"

#include "base/files/version_format.h"

#include <asm/stat.h>
#include <linux/auxvec.h>
#include <linux/elf.h>

#define EXPORTED __attribute__((visibility("default")))
#define TUNABLES_PREFIX "GLIBC_TUNABLES="
#define TLS_TUNABLE "glibc.rtld.optional_static_tls="

enum {
    SPARE_TLS = 512,     /* what glibc keeps for dlopen by default */
    LIST_CONSISTENT = 0, /* LA_ACT_CONSISTENT */
    NAME_AS_GIVEN = 1,   /* LA_SER_ORIG */
};

EXPORTED uint32_t la_version(uint32_t version);
EXPORTED const char *la_objsearch(const char *name, const uintptr_t *cookie, uint32_t flag);
EXPORTED uint32_t la_objopen(const void *file, long space, const uintptr_t *cookie);
EXPORTED void la_activity(const uintptr_t *cookie, uint32_t flag);

static struct text expanded_path;

/* What is needed to start the program again, while the loader brings in the program's own libraries. */
static struct {
    char **arguments; /* NULL afterwards */
    char **environment;
    const char *tunables;
    uint64_t tls_allowed;
    uint64_t tls_needed;
} start_up;

void read_own_path(struct text *path)
{
    int64_t length = SYSTEM_CALL(__NR_readlink, "/proc/self/exe", path->bytes, sizeof path->bytes - 1);
    path->length = length > 0 ? (size_t)length : 0;
    path->bytes[path->length] = '\0';
}

const char *value_of(const char *variable, const char *prefix)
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

uint64_t version_of_file(const char *path)
{
    struct stat status = {0};
    if (SYSTEM_CALL(__NR_stat, path, &status) != 0)
        return 0;
    return file_version_from(status.st_dev, status.st_ino, (uint64_t)status.st_size, status.st_mtime,
                             status.st_mtime_nsec);
}

uint64_t auxiliary_value(int64_t type)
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
    static struct text new_tunables;
    struct text *setting = &new_tunables;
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
    library_was_opened(file);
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

const char *find_variable(char **environment, const char *prefix)
{
    for (char **variable = environment; variable && *variable; variable++)
        if (value_of(*variable, prefix))
            return value_of(*variable, prefix);
    return NULL;
}

/* glibc passes main's arguments to constructors too. */
__attribute__((constructor)) static void start(int argument_count, char **arguments, char **environment)
{
    (void)argument_count;
    const char *tunables = find_variable(environment, TUNABLES_PREFIX);
    start_up.arguments = start_standing_in(arguments, environment) ? arguments : NULL;
    start_up.environment = environment;
    start_up.tunables = tunables ? tunables : "";
    start_up.tls_allowed = allowed_tls(start_up.tunables);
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
    const char *letter = name;
    while (*letter && *letter != '/')
        letter++;
    if (!*letter)
        return name; /* a bare name comes again, with a folder */
    const char *path = expand_origin(name, (const struct loaded_file *)*cookie);
    const char *replacement = stand_in_for_library(path, flag == NAME_AS_GIVEN);
    return replacement ? replacement : name;
}
