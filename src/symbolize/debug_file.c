/* Lists the places where a debug file may be, and takes the first file there that belongs to the build. */
#include "symbolize/debug_file.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "binary/elf/origin.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <libdeflate.h>
#include <string.h>
#include <unistd.h>

#define SYSTEM_FOLDER "/usr/lib/debug"

bool image_has_dwarf(const struct image *image)
{
    return image_section_bytes(image, image_section(image, ".debug_info")).size ||
           image_section_bytes(image, image_section(image, ".zdebug_info")).size;
}

static void list_folders(text_vector *folders)
{
    for (const char *rest = secure_getenv("GRAFT_DEBUG_PATH"); rest && *rest;) {
        size_t length = strcspn(rest, ":");
        if (length)
            vector_push(folders, text_format("%.*s", (int)length, rest));
        rest += length + (rest[length] == ':');
    }
    vector_push(folders, text_copy(SYSTEM_FOLDER));
}

static void add_paths_by_id(const text_vector *folders, const struct build_id *id, text_vector *paths)
{
    struct build_id_text text = build_id_format(id);
    for (size_t i = 0; id->size > 1 && i < folders->count; i++)
        vector_push(paths, text_format("%s/.build-id/%.2s/%s.debug", folders->items[i], text.digits, text.digits + 2));
}

/* Adds the paths that the debuglink of `owner` can mean, and returns the link's checksum. A rewritten file may have two
 * links, the original's and its own, and `id` chooses between them. */
static uint32_t add_paths_by_link(const text_vector *folders, const struct build_id *id, const struct image *owner,
                                  text_vector *paths)
{
    const struct section *section = image_section(owner, ORIGINAL_DEBUG_LINK);
    struct origin_header origin;
    if (!section || !image_find_origin(owner, &origin) || !build_ids_equal(id, &origin.original_id))
        section = image_section(owner, ".gnu_debuglink");
    struct cursor link = cursor_over(image_section_bytes(owner, section));
    const char *name = cursor_text(&link);
    if (!*name)
        return 0;
    char *folder = path_real_folder(owner->path);
    vector_push(paths, text_format("%s/%s", folder, name));
    vector_push(paths, text_format("%s/.debug/%s", folder, name));
    vector_for_each (root, folders)
        vector_push(paths, text_format("%s%s/%s", *root, folder, name));
    free(folder);
    cursor_take(&link, align_up(link.offset, 4) - link.offset);
    return cursor_u32(&link);
}

/* Fetches a debug file through debuginfod, and returns its path in the client's cache, or NULL. The client library
 * brings curl and TLS with it, so it is loaded only if a server is named. */
static char *download(const struct build_id *id)
{
    const char *servers = secure_getenv("DEBUGINFOD_URLS");
    void *library = servers && *servers ? dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE) : NULL;
    if (!library)
        return NULL;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const uint8_t *, int, char **) = dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    char *path = NULL;
    int descriptor = client ? find(client, id->bytes, id->size, &path) : -1;
    if (descriptor >= 0)
        close(descriptor);
    if (client)
        end(client);
    dlclose(library);
    return path;
}

/* Opens a candidate if its build ID matches or, where it has none, the debuglink's checksum does. */
static bool try_open(const char *path, const struct build_id *id, uint32_t checksum, struct image *debug)
{
    struct error *error = image_open(path, debug);
    bool matches = !error;
    if (!error && image_find_note(debug, ELF_NOTE_GNU, NT_GNU_BUILD_ID).size) {
        struct build_id other = image_build_id(debug);
        matches = build_ids_equal(id, &other);
    } else if (!error) {
        matches = libdeflate_crc32(0, debug->file.bytes, debug->file.size) == checksum;
    }
    if (!error && !matches)
        image_close(debug);
    if (!matches)
        *debug = (struct image){0};
    error_destroy(error);
    return matches;
}

bool debug_file_open(const struct build_id *id, const struct image *owner, struct image *debug)
{
    text_vector folders = {0};
    text_vector paths = {0};
    list_folders(&folders);
    add_paths_by_id(&folders, id, &paths);
    uint32_t checksum = owner ? add_paths_by_link(&folders, id, owner, &paths) : 0;
    bool found = false;
    *debug = (struct image){0};
    vector_for_each (path, &paths)
        found = found || (!(owner && file_is_same(*path, owner->path)) && try_open(*path, id, checksum, debug));
    char *downloaded = found ? NULL : download(id);
    found = found || (downloaded && try_open(downloaded, id, checksum, debug));
    free(downloaded);
    texts_deinit(&paths);
    texts_deinit(&folders);
    return found;
}

/* Reads the supplement's name and ID from .debug_sup or .gnu_debugaltlink; dwz writes either. The name is "" if there
 * is neither. */
static const char *read_supplement_link(const struct image *debug, struct build_id *id)
{
    const struct section *standard = image_section(debug, ".debug_sup");
    struct cursor link =
        cursor_over(image_section_bytes(debug, standard ? standard : image_section(debug, ".gnu_debugaltlink")));
    cursor_take(&link, standard ? 3 : 0); /* the version, and a flag */
    const char *name = cursor_text(&link);
    id->size = (uint8_t)min_u64(standard ? cursor_uleb(&link) : cursor_remaining(&link), BUILD_ID_MAX_SIZE);
    return cursor_read(&link, id->bytes, id->size) ? name : "";
}

/* Whether the file carries `id`, in a note or in .debug_sup. It is read with libelf, since a supplement has no segments
 * and so cannot be opened as an image. */
static bool supplement_has_id(const char *path, const struct build_id *id)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool has_id = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *name = section_name(elf, section);
        bool may_hold_id = strcmp(name, ".note.gnu.build-id") == 0 || strcmp(name, ".debug_sup") == 0;
        const Elf_Data *data = may_hold_id ? elf_rawdata(section, NULL) : NULL;
        has_id |= data && data->d_buf && memmem(data->d_buf, data->d_size, id->bytes, id->size);
    }
    elf_end(elf);
    close(descriptor);
    return has_id;
}

char *debug_file_supplement(const struct image *debug)
{
    struct build_id id = {0};
    const char *name = read_supplement_link(debug, &id);
    if (!*name)
        return NULL;
    text_vector folders = {0};
    text_vector paths = {0};
    char *folder = path_real_folder(debug->path);
    list_folders(&folders);
    add_paths_by_id(&folders, &id, &paths);
    vector_push(&paths, name[0] == '/' ? text_copy(name) : text_format("%s/%s", folder, name));
    vector_for_each (root, &folders)
        if (strncmp(name, SYSTEM_FOLDER "/", strlen(SYSTEM_FOLDER "/")) == 0)
            vector_push(&paths, text_format("%s%s", *root, name + strlen(SYSTEM_FOLDER)));
    char *found = NULL;
    vector_for_each (path, &paths)
        if (!found && supplement_has_id(*path, &id))
            found = text_copy(*path);
    free(folder);
    texts_deinit(&paths);
    texts_deinit(&folders);
    return found ? found : download(&id);
}

const char *section_name(Elf *elf, Elf_Scn *section)
{
    size_t names = 0;
    GElf_Shdr header;
    elf_getshdrstrndx(elf, &names);
    const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
    return name ? name : "";
}
