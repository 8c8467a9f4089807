/* Finds the runtime's configuration in the finished bytes, and fills in the values of a run. */
#include "rewrite/emit/binding.h"

#include "binary/elf/image.h"
#include "runtime/abi/config.h"

#include <string.h>

static struct error *overwrite(const struct image *image, uint64_t address, const void *bytes, size_t size,
                               byte_buffer *file)
{
    struct span place = image_bytes(image, address, size);
    if (!place.size)
        return error_create("%s lacks its configuration; report this as a fault of Graft", image->path);
    memcpy(file->items + (place.bytes - file->items), bytes, size);
    return NULL;
}

static struct error *write_path(const struct image *image, uint64_t address, const char *path, byte_buffer *file)
{
    if (strlen(path) >= BOUND_PATH_SIZE)
        return error_create("%s: the path is too long; choose a folder with a shorter one", path);
    return overwrite(image, address, path, strlen(path) + 1, file);
}

static struct error *bind_image(const struct image *image, const struct binding *binding, uint64_t address,
                                byte_buffer *file)
{
    struct runtime_config config;
    struct cursor cursor = image_cursor(image, address);
    cursor_read(&cursor, &config, sizeof config);
    config.packer = binding->packer;
    TRY(overwrite(image, address, &config, sizeof config, file));
    TRY(write_path(image, address + (uint64_t)config.folder, binding->folder, file));
    return write_path(image, address + (uint64_t)config.loss_pipe, binding->loss_pipe ? binding->loss_pipe : "", file);
}

struct error *bind_file(const struct binding *binding, uint64_t config, byte_buffer *file)
{
    struct image image;
    TRY(image_open_memory("the instrumented file", buffer_span(file, 0), &image));
    struct error *error = bind_image(&image, binding, config, file);
    image_close(&image);
    return error;
}
