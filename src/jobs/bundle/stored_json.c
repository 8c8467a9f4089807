/* Reads and writes Graft's stored JSON with Jansson; see the header. */
#include "jobs/bundle/stored_json.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/text_lines.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_SIZE = 16 << 20
};

struct error *stored_read(int descriptor, byte_buffer *bytes)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_SIZE)
        return error_create("is no regular file of a plausible size; get a sound copy");
    size_t size = (size_t)status.st_size;
    ssize_t count = size ? pread(descriptor, buffer_extend(bytes, size), size, 0) : 0;
    if (count < 0)
        return error_from_errno("cannot read");
    bytes->count = (size_t)count;
    return NULL;
}

static struct error *append_line(void *text, char *line, uint64_t number)
{
    (void)number;
    buffer_print(text, "%s\n", line);
    return NULL;
}

static struct error *check_heading(const json_t *object, const char *format, int version, const char *remedy)
{
    const char *found_format = json_string_value(json_object_get(object, "format"));
    json_int_t found_version = json_integer_value(json_object_get(object, "version"));
    if (!found_format || strcmp(found_format, format) != 0 || found_version < 1)
        return error_create("is damaged: it lacks the format \"%s\" or its version; %s", format, remedy);
    if (found_version > version)
        return error_create("has format version %" JSON_INTEGER_FORMAT ", but this Graft reads only up to %d; use a "
                            "newer Graft",
                            found_version, version);
    return NULL;
}

struct error *stored_parse(struct span bytes, const char *format, int version, const char *remedy, json_t **object)
{
    byte_buffer text = {0};
    json_error_t failure = {0};
    struct error *error = read_text_lines(bytes, append_line, &text);
    buffer_u8(&text, 0);
    *object = error ? NULL : json_loads((const char *)text.items, JSON_REJECT_DUPLICATES, &failure);
    vector_deinit(&text);
    if (!error && !*object)
        error = error_create("is damaged: no valid JSON at line %d; %s", failure.line, remedy);
    if (!error)
        error = check_heading(*object, format, version, remedy);
    if (error)
        json_decref(*object);
    return error;
}

struct error *sync_path(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES ? NULL : error_from_errno("%s", path); /* a folder may be writable but not readable */
    struct error *error = fsync(descriptor) == 0 || errno == EINVAL ? NULL : error_from_errno("%s: cannot write", path);
    close(descriptor);
    return error;
}

struct error *stored_write(const char *path, json_t *object)
{
    struct file_output output;
    struct error *error = file_output_begin(path, &output);
    if (!error) {
        bool is_written = json_dumpf(object, output.stream, JSON_INDENT(2) | JSON_REAL_PRECISION(6)) == 0 &&
                          fputc('\n', output.stream) != EOF && fflush(output.stream) == 0 &&
                          fsync(fileno(output.stream)) == 0;
        error = file_output_end(&output, 0644, is_written ? NULL : error_from_errno("%s: cannot write", path));
    }
    json_decref(object);
    char *folder = path_folder(path);
    error = error ? error : sync_path(folder);
    free(folder);
    return error;
}

json_t *stored_from_text(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    value = json_array();
    for (; *text; text++)
        json_array_append_new(value, json_integer((uint8_t)*text));
    return value;
}

json_t *stored_from_texts(const text_vector *texts)
{
    json_t *array = json_array();
    vector_for_each (text, texts)
        json_array_append_new(array, stored_from_text(*text));
    return array;
}

json_t *stored_from_hash(const struct sha256 *hash)
{
    struct sha256_text text = sha256_format(hash);
    return json_string(text.digits);
}

bool stored_to_text(const json_t *value, char **text)
{
    if (json_is_string(value)) {
        *text = text_copy(json_string_value(value));
        return true;
    }
    *text = allocate(json_array_size(value) + 1, 1);
    for (size_t i = 0; i < json_array_size(value); i++) {
        json_int_t byte = json_integer_value(json_array_get(value, i));
        if (byte < 1 || byte > UINT8_MAX)
            return false;
        (*text)[i] = (char)byte;
    }
    return json_array_size(value) > 0;
}

bool stored_to_texts(const json_t *value, text_vector *texts)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        vector_push(texts, NULL);
        if (!stored_to_text(json_array_get(value, i), vector_last(texts)))
            return false;
    }
    return json_is_array(value);
}

bool stored_to_hash(const json_t *value, struct sha256 *hash)
{
    return json_is_string(value) && sha256_parse(json_string_value(value), hash);
}
