/* Writes and reads the notes that hold a provenance. */
#include "binary/elf/provenance.h"

#include "base/memory.h"
#include "base/release.h"
#include "base/sha256.h"
#include "binary/elf/note_format.h"

#include <string.h>

#define NAME_PREFIX "Graft "
#define FORMAT_VERSION "1"

enum {
    NOTE_ALIGNMENT = 4
};

void provenance_init(const char *command, const struct image *original, struct provenance *provenance)
{
    const struct sha256 hash = sha256_of(original->file);
    *provenance = (struct provenance){.version = text_copy(graft_version),
                                      .command = text_copy(command),
                                      .original_sha256 = text_copy(sha256_format(&hash).digits)};
}

void provenance_deinit(struct provenance *provenance)
{
    free(provenance->version);
    free(provenance->command);
    texts_deinit(&provenance->options);
    free(provenance->original_sha256);
    free(provenance->profile_sha256);
    *provenance = (struct provenance){0};
}

void provenance_add_option(struct provenance *provenance, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vector_push(&provenance->options, text_format_list(format, arguments));
    va_end(arguments);
}

static void put_note(byte_buffer *notes, const char *key, const char *value)
{
    if (!value)
        return;
    char *name = text_format(NAME_PREFIX "%s=%s", key, value);
    const Elf64_Nhdr header = {(uint32_t)strlen(name) + 1, 0, NT_VERSION};
    buffer_append(notes, &header, sizeof header);
    buffer_text(notes, name);
    buffer_align(notes, NOTE_ALIGNMENT);
    free(name);
}

void provenance_encode(const struct provenance *provenance, byte_buffer *notes)
{
    put_note(notes, "format", FORMAT_VERSION);
    put_note(notes, "version", provenance->version);
    put_note(notes, "command", provenance->command);
    vector_for_each (option, &provenance->options)
        put_note(notes, "option", *option);
    put_note(notes, "original-sha256", provenance->original_sha256);
    put_note(notes, "profile-sha256", provenance->profile_sha256);
}

/* Steps to the next of Graft's notes, and returns its KEY=VALUE; or NULL if there is none. */
static const char *next_entry(struct cursor *notes)
{
    for (Elf64_Nhdr header; cursor_remaining(notes) && cursor_read(notes, &header, sizeof header);) {
        struct cursor name = cursor_over(note_take_padded(notes, header.n_namesz, NOTE_ALIGNMENT));
        note_take_padded(notes, header.n_descsz, NOTE_ALIGNMENT);
        const char *text = cursor_text(&name);
        if (header.n_type == NT_VERSION && strncmp(text, NAME_PREFIX, strlen(NAME_PREFIX)) == 0)
            return text + strlen(NAME_PREFIX);
    }
    return NULL;
}

/* The entry's value if it has this key; otherwise NULL. */
static const char *value_of(const char *entry, const char *key)
{
    size_t length = strlen(key);
    return strncmp(entry, key, length) == 0 && entry[length] == '=' ? entry + length + 1 : NULL;
}

static void take_value(const char *entry, const char *key, char **value)
{
    if (!*value && value_of(entry, key))
        *value = text_copy(value_of(entry, key));
}

static void take_entry(const char *entry, struct provenance *provenance)
{
    take_value(entry, "version", &provenance->version);
    take_value(entry, "command", &provenance->command);
    take_value(entry, "original-sha256", &provenance->original_sha256);
    take_value(entry, "profile-sha256", &provenance->profile_sha256);
    if (value_of(entry, "option"))
        vector_push(&provenance->options, text_copy(value_of(entry, "option")));
}

static bool is_sha256(const char *text)
{
    struct sha256 hash;
    return text && sha256_parse(text, &hash);
}

struct error *provenance_decode(struct span notes, struct provenance *provenance)
{
    *provenance = (struct provenance){0};
    struct cursor cursor = cursor_over(notes);
    const char *entry = next_entry(&cursor);
    if (!entry)
        return NULL;
    const char *format = value_of(entry, "format");
    if (format && strcmp(format, FORMAT_VERSION) != 0)
        return error_create("its note was written by a newer Graft; upgrade to read it");
    while ((entry = next_entry(&cursor)))
        take_entry(entry, provenance);
    if (!format || cursor.failed || !provenance->version || !provenance->command ||
        !is_sha256(provenance->original_sha256) ||
        (provenance->profile_sha256 && !is_sha256(provenance->profile_sha256)))
        return error_create("the note on its origin is damaged; rewrite the original again");
    return NULL;
}

struct error *image_read_provenance(const struct image *image, struct provenance *provenance)
{
    *provenance = (struct provenance){0};
    vector_for_each (segment, &image->segments)
        if (segment->p_type == PT_NOTE && !provenance->version)
            TRY(error_about(image->path, provenance_decode(image_segment_bytes(image, segment), provenance)));
    if (provenance->version)
        return NULL;
    struct span section = image_section_bytes(image, image_section(image, PROVENANCE_SECTION_NAME));
    return error_about(image->path, provenance_decode(section, provenance));
}
