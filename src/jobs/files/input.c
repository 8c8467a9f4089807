/* Finds an input by its name, and recognizes the sorts of file that Graft refuses to rewrite. */
#include "jobs/files/input.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "binary/elf/extension.h"
#include "jobs/bundle/installations.h"
#include "process/launch/loaded_files.h"
#include "symbolize/debug_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    GO_BUILD_ID_NOTE = 4,
    GO_MAGIC_ALIGNMENT = 16,
};

/* As in a shell, a bare name is looked up on PATH; but a file of that name here comes first. A name that is
 * neither may be a soname. */
static struct error *open_by_name(const char *name, struct error *(*open_path)(const char *, struct image *),
                                  struct image *image)
{
    *image = (struct image){0};
    struct stat status;
    bool is_here = stat(name, &status) == 0;
    char *path = is_here && !S_ISDIR(status.st_mode) ? NULL : path_search(name);
    if (!path && !is_here)
        path = find_soname(name);
    if (!path && !is_here)
        return error_create("%s: no such file, here or on PATH", name);
    struct error *error = open_path(path ? path : name, image);
    free(path);
    return error;
}

struct error *open_named_file(const char *name, struct image *image)
{
    return open_by_name(name, image_open, image);
}

/* Go is known by its build information, which lies in writable data, or else by its sections and its note. */
static bool is_go(const struct image *image)
{
    static const char magic[] = "\xff Go buildinf:";
    vector_for_each (segment, &image->segments) {
        struct span bytes = image_segment_bytes(image, segment);
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        for (uint64_t offset = align_up(bytes.address, GO_MAGIC_ALIGNMENT) - bytes.address;
             offset + sizeof magic < bytes.size; offset += GO_MAGIC_ALIGNMENT)
            if (memcmp(bytes.bytes + offset, magic, sizeof magic - 1) == 0)
                return true;
    }
    return image_section(image, ".gopclntab") || image_section(image, ".go_export") ||
           image_find_note(image, "Go", GO_BUILD_ID_NOTE).size;
}

static bool is_packed(const struct image *image)
{
    uint64_t headers_end = image->header.e_phoff + image->segments.count * sizeof(Elf64_Phdr);
    struct cursor behind_headers = cursor_at(image->file, headers_end);
    struct span start = cursor_take(&behind_headers, min_u64(cursor_remaining(&behind_headers), 256));
    return start.size && memmem(start.bytes, start.size, "UPX!", strlen("UPX!"));
}

static bool is_debug_file(const struct image *image)
{
    vector_for_each (section, &image->sections)
        if ((section->header.sh_flags & SHF_EXECINSTR) && section->header.sh_type == SHT_NOBITS &&
            section->header.sh_size)
            return true;
    return false;
}

/* A file with too many sections for its ELF header to count keeps the count in section zero. The image then shows no
 * sections at all. */
static bool has_extended_section_count(const struct image *image)
{
    Elf64_Shdr first;
    struct cursor sections = cursor_at(image->file, image->header.e_shoff);
    return image->header.e_shoff && !image->header.e_shnum && cursor_read(&sections, &first, sizeof first) &&
           first.sh_size >= SHN_LORESERVE;
}

static struct error *check_size(const struct image *image)
{
    if (image->end - image->base > INT32_MAX)
        return error_create("spans more than Graft's limit of 2 GiB in memory, out of reach of relative addresses; "
                            "make its static data smaller");
    if (has_extended_section_count(image))
        return error_create("has more sections than Graft's limit of %d", SHN_LORESERVE / 2);
    return NULL;
}

static struct error *check_input(const struct image *image)
{
    if (image_is_rewritten(image))
        return error_create("was already rewritten by Graft; start again from the original file, and outside any "
                            "`graft run`");
    TRY(check_size(image));
    if (is_go(image))
        return error_create(
            "is a Go program, whose runtime looks up its own addresses, so its code is never moved; use Go's own -pgo");
    if (is_packed(image))
        return error_create("is packed, so its code is not in the file; unpack it first with `upx -d`");
    if (is_debug_file(image))
        return error_create("holds only debug information; name the program that it belongs to");
    return image_check_extensible(image);
}

/* Puts the bytes of the saved original in the place of the installed file's. The image keeps its path, and its open
 * file, from which outputs take their access rules: a saved original has no privileges. */
static struct error *take_saved_original(const char *saved, struct image *image)
{
    struct image installed = *image;
    struct error *error = image_open_snapshot(saved, image);
    if (!error) {
        free(image->path);
        image->path = text_copy(installed.path);
        dup3(file_snapshot_descriptor(installed.file), file_snapshot_descriptor(image->file), O_CLOEXEC);
    }
    image_close(&installed);
    return error;
}

static struct error *close_if_refused(struct image *image, struct error *error)
{
    error = error ? error : error_about(image->path, check_input(image));
    if (error)
        image_close(image);
    return error;
}

struct error *open_input(const char *name, struct image *image)
{
    char *saved = NULL;
    TRY(open_by_name(name, image_open_snapshot, image));
    struct error *error = image_is_rewritten(image) ? find_original_of_installed(image->path, &saved) : NULL;
    if (saved)
        error = take_saved_original(saved, image);
    free(saved);
    return close_if_refused(image, error);
}

struct error *open_running_input(const char *path, struct image *image)
{
    struct error *error = image_open_snapshot(path, image);
    if (!error && image_is_rewritten(image))
        error = error_create("%s: was already rewritten by Graft, so only samples can be taken of the process; use "
                             "`graft record samples`, or restart it with the original file",
                             path);
    return close_if_refused(image, error);
}

struct source_map *open_sources(const struct image *input, struct source_map *map)
{
    error_destroy(source_map_open(input->path, map));
    return map->image.sections.count && image_has_dwarf(map->debug.path ? &map->debug : &map->image) ? map : NULL;
}
