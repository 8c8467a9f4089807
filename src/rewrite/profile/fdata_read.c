/* Parses .fdata a line at a time. A location is three fields: a kind, a name and a hexadecimal offset.
 *
 *     FROM TO MISPREDICTIONS COUNT     a branch
 *     PLACE COUNT                      a sample, after a `no_lbr` line
 *     PLACE DATA COUNT                 a memory access, which is checked and ignored
 */
#include "base/text_lines.h"
#include "rewrite/profile/bolt_names.h"
#include "rewrite/profile/fdata.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

enum {
    LAST_CODE_KIND = 2, /* kind 0 is outside the file; kinds above this one are of memory accesses */
    LAST_KIND = 5,
    MAX_FIELDS = 8,
};

struct fdata_reader {
    const struct program *program;
    struct raw_profile *raw;
    struct fdata_fit *fit;
    struct bolt_names names;
    bool has_samples; /* a `no_lbr` line has been read */
};

struct location {
    uint64_t kind;
    uint64_t address; /* zero outside the file */
    bool fits;        /* false if it claims to be code of this file, and is not */
};

/* Splits the line in place at blanks. A backslash escapes the next character. Returns the number of fields, which
 * may be more than the MAX_FIELDS that it stores. */
static size_t split_fields(char *line, char *fields[MAX_FIELDS])
{
    size_t count = 0;
    while (*(line += strspn(line, " \t"))) {
        char *end = line;
        if (count < MAX_FIELDS)
            fields[count] = line;
        for (count++; *line && *line != ' ' && *line != '\t'; *end++ = *line++)
            line += line[0] == '\\' && line[1];
        line += *line != '\0';
        *end = '\0';
    }
    return count;
}

static bool parse_number(const char *text, int base, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, base);
    return *text != '-' && end != text && !*end && !errno;
}

static struct error *parse_count(const char *text, uint64_t *count)
{
    return parse_number(text, 10, count) ? NULL : error_create("'%.40s' is no count", text);
}

static struct error *parse_location(const struct fdata_reader *reader, char *const *fields, struct location *location)
{
    uint64_t offset;
    if (!parse_number(fields[0], 10, &location->kind) || location->kind > LAST_KIND)
        return error_create("'%.40s' is no kind of place", fields[0]);
    if (!parse_number(fields[2], 16, &offset))
        return error_create("'%.40s' is no hexadecimal offset", fields[2]);
    const char *name = fields[1];
    struct bolt_name nameless = {0};
    const struct bolt_name *known = bolt_name_find(&reader->names, name);
    if (!known && strncmp(name, BOLT_NAMELESS, strlen(BOLT_NAMELESS)) == 0) {
        nameless.address = strtoull(name + strlen(BOLT_NAMELESS), NULL, 16);
        known = &nameless;
    }
    bool is_outside = !location->kind || location->kind > LAST_CODE_KIND || strstr(name, "@PLT");
    bool is_inside = !is_outside && known && (!known->size || offset < known->size) &&
                     program_code_at(reader->program, known->address + offset).size;
    location->address = is_inside ? known->address + offset : 0;
    location->fits =
        is_outside || (is_inside && (reader->has_samples || !program_fragment_at(reader->program, location->address) ||
                                     (program_marks(reader->program, location->address) & MARK_INSTRUCTION)));
    return NULL;
}

static struct error *read_record(struct fdata_reader *reader, char *const *fields, size_t field_count, uint64_t line)
{
    struct location from = {0};
    struct location to = {.fits = true};
    uint64_t count = 0;
    bool is_access = fields[0][0] > '0' + LAST_CODE_KIND && fields[0][0] <= '0' + LAST_KIND;
    size_t wanted = is_access ? 7 : (reader->has_samples ? 4 : 8);
    if (field_count != wanted)
        return error_create("has %zu fields, where a %s has %zu", field_count,
                            reader->has_samples ? "sample" : "branch", wanted);
    TRY(parse_location(reader, fields, &from));
    if (wanted > 4)
        TRY(parse_location(reader, fields + 3, &to));
    if (wanted > 7)
        TRY(parse_count(fields[6], &count));
    TRY(parse_count(fields[wanted - 1], &count));
    if (is_access)
        return NULL;
    reader->fit->records++;
    if (!from.fits || !to.fits)
        reader->fit->first_misfit = reader->fit->misfits++ ? reader->fit->first_misfit : line;
    if (reader->has_samples && from.address)
        raw_profile_add_samples(reader->raw, from.address, count, 0);
    else if (!reader->has_samples)
        raw_profile_add_branch(reader->raw, from.fits ? from.address : 0, to.fits ? to.address : 0, count);
    return NULL;
}

static struct error *read_line(void *context, char *line, uint64_t number)
{
    struct fdata_reader *reader = context;
    char *fields[MAX_FIELDS];
    size_t count = split_fields(line, fields);
    if (!count || strcmp(fields[0], "boltedcollection") == 0)
        return NULL;
    if (strcmp(fields[0], "no_lbr") == 0 && (reader->has_samples || !reader->fit->records)) {
        reader->has_samples = true;
        return NULL;
    }
    struct error *error = read_record(reader, fields, count, number);
    if (!error)
        return NULL;
    struct error *placed =
        error_create("line %" PRIu64 ": %s; mend or remove that line of the .fdata", number, error->message);
    error_destroy(error);
    return placed;
}

struct error *fdata_read(struct span text, const struct program *program, struct raw_profile *raw,
                         struct fdata_fit *fit)
{
    struct fdata_reader reader = {program, raw, fit};
    *fit = (struct fdata_fit){0};
    bolt_names_init(program->image, &reader.names);
    struct error *error = read_text_lines(text, read_line, &reader);
    bolt_names_deinit(&reader.names);
    return error;
}
