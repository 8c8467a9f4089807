/* Searches a command's words, scripts and likely folders for privileged programs, and watches those with inotify. */
#include "process/launch/privileges.h"

#include "base/files/access.h"
#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <linux/capability.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_ENTRIES_IN_TREE = 4000,
    MAX_SCANNED_SIZE = 1 << 20,
    SMALL_FILE_SIZE = 1 << 16,
    SMALL_FOLDER_ENTRIES = 32,
    MAX_FILES_LOOKED_INTO = 4,
    MAX_BARE_WORDS = 4,
};

/* Beside PATH, distributions keep their privileged helpers here. */
#define HELPER_FOLDERS "/usr/sbin:/usr/libexec:/usr/lib/openssh:/usr/lib/dbus-1.0:/usr/lib/polkit-1:/usr/lib/xorg"

static bool is_name_letter(uint8_t letter)
{
    return isalnum(letter) || letter >= 0x80 || (letter && strchr("/._+-@", letter));
}

/* Takes from a text, such as a shell command, each word that has a slash. With `takes_commands`, it also looks up on
 * PATH each word that starts a command. */
static void list_paths_in(struct span text, bool takes_commands, text_vector *paths)
{
    bool starts_command = true;
    for (size_t start = 0, end = 0; start < text.size; start = max_u64(end, start + 1)) {
        for (end = start; end < text.size && is_name_letter(text.bytes[end]);)
            end++;
        if (end == start) {
            starts_command |= text.bytes[start] && strchr(";&|(`\n", text.bytes[start]);
            continue;
        }
        bool is_path = memchr(text.bytes + start, '/', end - start);
        char *word = is_path || (takes_commands && starts_command)
                         ? text_format("%.*s", (int)(end - start), (const char *)text.bytes + start)
                         : NULL;
        char *path = word ? path_search(word) : NULL;
        if (path)
            vector_push(paths, path);
        free(word);
        starts_command = false;
    }
}

/* Lists the files that the command's words name. An argument that has a space or follows -c may be a shell command. */
static void list_named_files(char *const *command, text_vector *paths)
{
    for (char *const *word = command; *word; word++) {
        char *path = word == command || strchr(*word, '/') ? path_search(*word) : NULL;
        if (path)
            vector_push(paths, path);
        if (word != command && (strchr(*word, ' ') || strcmp(word[-1], "-c") == 0))
            list_paths_in((struct span){(const uint8_t *)*word, strlen(*word)}, true, paths);
    }
}

bool command_names_privileged_program(char *const *command)
{
    text_vector paths = {0};
    bool names_one = false;
    list_named_files(command, &paths);
    vector_for_each (path, &paths)
        names_one |= privilege_of_program(*path, false) != NULL;
    texts_deinit(&paths);
    return names_one;
}

/* Appends the folder's entries, if there are few. It takes ownership of `path`. */
static void list_small_folder(char *path, text_vector *paths)
{
    struct stat status;
    text_vector names = {0};
    if (stat(path, &status) == 0 && status.st_size <= status.st_blksize) /* this spares reading most large ones */
        error_destroy(folder_list(path, &names));
    for (size_t i = 0; names.count <= SMALL_FOLDER_ENTRIES && i < names.count; i++)
        vector_push(paths, text_format("%s/%s", path, names.items[i]));
    texts_deinit(&names);
    free(path);
}

/* Appends the likely helpers of a program or a script. */
static void list_helpers_of(const char *path, text_vector *paths)
{
    if (!file_is_regular(path))
        return;
    struct span contents;
    error_destroy(file_map(path, &contents));
    bool is_script = contents.size > 2 && memcmp(contents.bytes, "#!", 2) == 0;
    bool is_program = is_script || access(path, X_OK) == 0;
    if (is_program && contents.size <= SMALL_FILE_SIZE)
        list_paths_in(contents, is_script && contents.size <= SMALL_FILE_SIZE / 16, paths);
    file_unmap(contents);
    if (is_program)
        list_small_folder(path_real_folder(path), paths);
}

/* Lists the files that the first words without a slash may name: a script here, as in `sh job`, or a program on PATH,
 * as in `timeout 5 sudo`. */
static void list_files_of_bare_words(char *const *command, text_vector *paths)
{
    uint32_t left = MAX_BARE_WORDS;
    for (char *const *word = command + 1; *word && left; word++) {
        if (**word == '-' || strpbrk(*word, "/ ="))
            continue;
        char *path = file_is_regular(*word) ? text_copy(*word) : path_search(*word);
        if (path)
            vector_push(paths, path);
        left--;
    }
}

char *find_likely_privileged_program(char *const *command)
{
    if (!programs_may_gain_privilege())
        return NULL;
    text_vector paths = {0};
    list_named_files(command, &paths);
    list_files_of_bare_words(command, &paths);
    for (size_t i = 0, named = min_u64(paths.count, MAX_FILES_LOOKED_INTO); i < named; i++)
        list_helpers_of(paths.items[i], &paths);
    char *found = NULL;
    for (size_t i = 0; i < paths.count && !found; i++)
        if (privilege_of_program(paths.items[i], false))
            found = text_copy(paths.items[i]);
    texts_deinit(&paths);
    return found;
}

bool programs_may_gain_privilege(void)
{
    return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1;
}

bool has_own_privilege(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};
    syscall(SYS_capget, &header, sets);
    return !geteuid() || getuid() != geteuid() || getgid() != getegid() || sets[0].permitted || sets[1].permitted;
}

/* Watches the file, if it is a privileged program. One that may be run but not read can be watched only through its
 * folder. */
static void consider(struct privilege_watch *watch, const char *candidate)
{
    char *path = privilege_of_program(candidate, false) ? realpath(candidate, NULL) : NULL;
    bool is_new = path;
    vector_for_each (program, &watch->programs)
        is_new = is_new && strcmp(program->path, path) != 0;
    if (!is_new) {
        free(path);
        return;
    }
    if (!watch->programs.count)
        watch->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    char *folder = path_folder(path);
    int number = inotify_add_watch(watch->events, path, IN_OPEN | IN_ONESHOT);
    vector_push(&watch->programs, (struct watched_program){
                                      path, number < 0 ? inotify_add_watch(watch->events, folder, IN_OPEN) : number});
    free(folder);
}

/* Considers the files below `root`, breadth first, so that the budget is spent on the nearest. `searched` takes
 * ownership of `root`. */
static void search_tree(struct privilege_watch *watch, char *root, text_vector *searched)
{
    bool is_new = true;
    vector_for_each (other, searched)
        is_new &= !file_is_same(*other, root);
    vector_push(searched, root);
    text_vector folders = {0};
    vector_push(&folders, text_copy(root));
    size_t entries = 0;
    for (size_t i = 0; is_new && i < folders.count && entries < MAX_ENTRIES_IN_TREE; i++) {
        DIR *folder = opendir(folders.items[i]);
        for (const struct dirent *entry; folder && (entry = readdir(folder)) && entries < MAX_ENTRIES_IN_TREE;
             entries++) {
            char *path = text_format("%s/%s", folders.items[i], entry->d_name);
            if (entry->d_type == DT_DIR && entry->d_name[0] != '.')
                vector_push(&folders, text_copy(path));
            else if (entry->d_type != DT_DIR)
                consider(watch, path);
            free(path);
        }
        if (folder)
            closedir(folder);
    }
    texts_deinit(&folders);
}

static void search_list(struct privilege_watch *watch, const char *folders, text_vector *searched)
{
    for (const char *rest = folders; rest && *rest; rest += *rest == ':') {
        size_t length = strcspn(rest, ":");
        search_tree(watch, text_format("%.*s", (int)length, rest), searched);
        rest += length;
    }
}

/* A script or a program often holds the path of its helper, or has the helper nearby. */
static void search_around(struct privilege_watch *watch, const char *path, text_vector *searched)
{
    struct span contents;
    text_vector mentioned = {0};
    if (file_is_regular(path) && !privilege_of_program(path, false)) { /* opening it would look like a start */
        error_destroy(file_map(path, &contents));
        list_paths_in((struct span){contents.bytes, min_u64(contents.size, MAX_SCANNED_SIZE)}, false, &mentioned);
        file_unmap(contents);
    }
    consider(watch, path);
    vector_for_each (other, &mentioned)
        consider(watch, *other);
    texts_deinit(&mentioned);
    if (access(path, X_OK) == 0)
        search_tree(watch, path_real_folder(path), searched);
}

void privilege_watch_start(char *const *command, struct privilege_watch *watch)
{
    text_vector named = {0};
    text_vector searched = {0};
    *watch = (struct privilege_watch){0};
    list_named_files(command, &named);
    for (char *const *word = command + 1; *word; word++)
        if (!strchr(*word, '/'))
            vector_push(&named, text_copy(*word));
    vector_for_each (path, &named)
        search_around(watch, *path, &searched);
    search_list(watch, getenv("PATH"), &searched);
    search_list(watch, ".:" HELPER_FOLDERS, &searched);
    texts_deinit(&searched);
    texts_deinit(&named);
}

static void take_event(struct privilege_watch *watch, const struct inotify_event *event, text_vector *opened)
{
    vector_for_each (program, &watch->programs) {
        bool is_about_it = event->len ? strcmp(event->name, path_base_name(program->path)) == 0 : true;
        if (program->watch == event->wd && (event->mask & IN_OPEN) && !(event->mask & IN_ISDIR) && is_about_it) {
            vector_push(opened, text_copy(program->path));
            program->watch = -1;
        }
    }
}

void privilege_watch_end(struct privilege_watch *watch, text_vector *opened)
{
    _Alignas(struct inotify_event) char events[sizeof(struct inotify_event) + NAME_MAX + 1];
    for (ssize_t size; watch->programs.count && (size = read(watch->events, events, sizeof events)) > 0;) {
        for (size_t offset = 0; offset < (size_t)size;) {
            const struct inotify_event *event = (const void *)(events + offset);
            take_event(watch, event, opened);
            offset += sizeof *event + event->len;
        }
    }
    if (watch->programs.count)
        close(watch->events);
    vector_for_each (program, &watch->programs)
        free(program->path);
    vector_deinit(&watch->programs);
}
