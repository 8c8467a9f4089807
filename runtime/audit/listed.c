/* Finds stand-ins in a list in the environment (src/process/launch/in_place.h). No mirror surrounds them, so each must
 * take its original's path for its own. reload.c sees to that for a program, and this file for a library. */
#include "audit.h"
#include "reload.h"

#include "runtime/abi/audit_protocol.h"

#include <linux/mman.h>

enum {
    LINK_MAP_WORDS = 128, /* struct link_map is longer than this, and has l_origin within it */
};

static const char *list = "";
static struct text stand_in;
static struct text true_name; /* of the library that the loader is opening under the name `stand_in`; or empty */

/* A process title may overwrite the environment. */
static const char *lasting_copy(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    int64_t copy = SYSTEM_CALL(__NR_mmap, 0, length + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return copy < 0 ? "" : __builtin_memcpy((char *)copy, text, length);
}

/* Where the list has the path of the stand-in for the file at `path`, or NULL. A colon ends that path. */
static const char *find_entry(const char *path)
{
    static struct text key;
    uint64_t version = *list ? version_of_file(path) : 0;
    text_set(&key, "");
    text_add_decimal(&key, version);
    text_add_char(&key, '=');
    for (const char *entry = list; version && *entry; entry++)
        if ((entry == list || entry[-1] == ':') && value_of(entry, key.bytes))
            return entry + key.length;
    return NULL;
}

/* Returns the entry's path with `padding` more slashes in front, or NULL if this user may not read the file. */
static const char *take_entry(const char *entry, size_t padding)
{
    const int32_t readable = 4;
    text_set(&stand_in, "");
    while (stand_in.length < padding)
        text_add_char(&stand_in, '/');
    while (*entry && *entry != ':')
        text_add_char(&stand_in, *entry++);
    return SYSTEM_CALL(__NR_access, stand_in.bytes, readable) == 0 ? stand_in.bytes : NULL;
}

bool start_standing_in(char **arguments, char **environment)
{
    const char *variable = find_variable(environment, LISTED_STAND_INS_VARIABLE "=");
    if (!variable)
        return false;
    list = lasting_copy(variable);
    const char *entry = find_entry("/proc/self/exe");
    if (entry && take_entry(entry, 0))
        reload_program(stand_in.bytes, arguments, environment);
    return true;
}

static void set_absolute(struct text *absolute, const char *path)
{
    int64_t size = *path == '/' ? 0 : SYSTEM_CALL(__NR_getcwd, absolute->bytes, sizeof absolute->bytes);
    absolute->length = size > 0 ? (size_t)size - 1 : 0;
    text_add(absolute, size > 0 ? "/" : "");
    text_add(absolute, path);
}

/* The padding leaves room for library_was_opened to write the true name over the loader's copies of this one. */
const char *stand_in_for_library(const char *path, bool becomes_name)
{
    const char *entry = find_entry(path);
    text_set(&true_name, "");
    if (entry && becomes_name)
        set_absolute(&true_name, path);
    return entry ? take_entry(entry, true_name.length) : NULL;
}

static bool is_same_text(const char *text, const char *other)
{
    const char *rest = value_of(text, other);
    return rest && !*rest;
}

static void cut_to_folder(struct text *path)
{
    while (path->length > 1 && path->bytes[--path->length] != '/')
        ;
    path->bytes[path->length] = '\0';
}

/* The loader keeps what $ORIGIN stands for in a private member of struct link_map, whose place differs between
 * versions. So this looks for the word that points to that text. `access` tells whether a word may be followed, since
 * it succeeds only for a pointer to a path. */
static char *find_origin(const struct loaded_file *file, const char *folder)
{
    char *const *words = (char *const *)file;
    for (size_t i = 0; i < LINK_MAP_WORDS; i++)
        if (words[i] && SYSTEM_CALL(__NR_access, words[i], 0) == 0 && is_same_text(words[i], folder))
            return words[i];
    return NULL;
}

/* Gives a library that was opened by its path the original's name and folder, for dladdr and $ORIGIN. */
void library_was_opened(const struct loaded_file *file)
{
    if (!true_name.length || !is_same_text(file->path, stand_in.bytes))
        return;
    __builtin_memcpy(file->path, true_name.bytes, true_name.length + 1);
    cut_to_folder(&true_name);
    cut_to_folder(&stand_in);
    char *origin = find_origin(file, stand_in.bytes);
    if (origin)
        __builtin_memcpy(origin, true_name.bytes, true_name.length + 1);
    text_set(&true_name, "");
}
