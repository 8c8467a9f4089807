/* Shows shared lines, each with what every thread does there. */
#include "report/sharing_report.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "report/attribution.h"
#include "report/data_misses.h"
#include "report/json.h"
#include "report/names.h"
#include "report/simulate/shared_lines.h"
#include "report/table.h"

#include <inttypes.h>
#include <xxhash.h>

enum {
    SHOWN_ACCESSES = 4,        /* of one thread, in the text */
    NOTABLE_CONTENTION = 5000, /* the note needs so much */
    NOTABLE_SHARE = 1000,      /* and one in so many of all accesses */
    BYTES_WIDTH = 9,
};

/* What one source line, or else one instruction, does with some bytes of a shared line. */
struct line_access {
    uint64_t rank; /* the sort key */
    uint64_t offset;
    uint64_t size;
    uint64_t reads;
    uint64_t writes;
    struct step_place code;
    struct data_place data; /* known only if there are writes */
};

typedef VECTOR(struct line_access) access_vector;

struct sharing_report {
    const struct memory_recording *recording;
    uint64_t line_size;
    shared_line_vector lines;
};

/* A line of the cache may be as long as a huge page, which would be too much to compare byte by byte. */
static struct sharing_report make_report(struct sharing_tracker *tracker, uint64_t line_size)
{
    line_size = min_u64(line_size, PAGE_BYTES);
    return (struct sharing_report){tracker->lifetimes.recording, line_size, find_shared_lines(tracker, line_size)};
}

static uint64_t key_of_access(const struct line_access *access)
{
    const uint64_t parts[] = {access->offset, access->size};
    return XXH3_64bits_withSeed(parts, sizeof parts, source_key(access->code)) >> 1;
}

/* The busiest come first. */
static access_vector list_accesses(const struct sharing_report *report, uint64_t line, const struct line_user *user)
{
    access_vector accesses = {0};
    struct map numbers = {0};
    vector_reserve(&accesses, user->uses.count);
    vector_for_each (item, &user->uses) {
        const struct use_count *use = *item;
        uint64_t offset = max_u64(use->address, line) - line;
        struct line_access found = {.offset = offset,
                                    .size = min_u64(use->address + use->size - line, report->line_size) - offset,
                                    .code = place_of_step(report->recording, use->step)};
        uint64_t *number = map_at(&numbers, key_of_access(&found));
        if (!*number) {
            vector_push(&accesses, found);
            *number = accesses.count;
        }
        struct line_access *access = &accesses.items[*number - 1];
        *(use->is_write ? &access->writes : &access->reads) += use->count;
        access->rank = ~(access->reads + access->writes);
        if (use->is_write)
            access->data = use->place;
    }
    map_deinit(&numbers);
    vector_sort_by_key(&accesses);
    return accesses;
}

/* What the line's busiest store writes to. */
static const struct data_owner *owner_of_line(const struct shared_line *line)
{
    const struct use_count *busiest = NULL;
    vector_for_each (user, &line->users)
        vector_for_each (use, &user->uses)
            if ((*use)->place.owner && (!busiest || (*use)->count > busiest->count))
                busiest = *use;
    return busiest ? busiest->place.owner : NULL;
}

static const char *kind_of_owner(const struct data_owner *owner)
{
    return data_kind_names[owner ? owner->kind : DATA_OTHER];
}

static const char *verdict_of(const struct shared_line *line)
{
    bool has_both = min_u64(line->false_contention, line->true_contention) >= MIN_CONTENTION;
    if (is_falsely_shared(line))
        return has_both ? "false sharing, and some true" : "false sharing";
    return has_both ? "true sharing, and some false" : "true sharing";
}

/* An offset in a stack, or in what has no owner, would say nothing. */
static void print_data(struct data_place place)
{
    char *name = data_owner_label(place.owner);
    char *field = data_place_field(place);
    char *text = place.owner->kind == DATA_GLOBAL || place.owner->kind == DATA_HEAP
                     ? text_format("%s+%" PRIu64 "%s%s", name, place.offset, field ? " " : "", field ? field : "")
                     : text_copy(name);
    char *shown = printable(text);
    printf("  [%s]", shown);
    free(shown);
    free(text);
    free(field);
    free(name);
}

static void print_access(const struct line_user *user, const struct line_access *access)
{
    const struct traced_line *source = line_of_place(access->code);
    char *function = source ? readable_name(access->code.name, access->code.function) : instruction_name(access->code);
    char *text = source ? text_format("%s %s:%" PRIu32, function, path_base_name(source->file), source->line)
                        : text_format("%s in %s", function, path_base_name(access->code.code->path));
    char *shown = printable(text);
    struct short_text bytes;
    snprintf(bytes.letters, sizeof bytes.letters, "%u-%u", (unsigned)access->offset,
             (unsigned)(access->offset + access->size - 1));
    printf("%10" PRIu32 " %*s %12" PRIu64 " %12" PRIu64 "  %s", user->thread->id, BYTES_WIDTH, bytes.letters,
           access->writes, access->reads, shown);
    if (access->data.owner)
        print_data(access->data);
    putchar('\n');
    free(shown);
    free(text);
    free(function);
}

static void print_user(const struct sharing_report *report, uint64_t line, const struct line_user *user, size_t limit)
{
    access_vector accesses = list_accesses(report, line, user);
    size_t shown = min_u64(accesses.count, limit == SIZE_MAX ? limit : SHOWN_ACCESSES);
    for (size_t i = 0; i < shown; i++)
        print_access(user, &accesses.items[i]);
    if (shown < accesses.count)
        printf("%10" PRIu32 " and %zu more\n", user->thread->id, accesses.count - shown);
    vector_deinit(&accesses);
}

static void print_line(const struct sharing_report *report, const struct shared_line *line, size_t limit)
{
    const struct data_owner *owner = owner_of_line(line);
    char *name = owner ? data_owner_label(owner) : text_copy("unknown");
    char *shown = printable(name);
    printf("\n0x%" PRIx64 " in %s (%s): %s; %" PRIu64 " writes\n", line->address, shown, kind_of_owner(owner),
           verdict_of(line), line->writes);
    printf("%10s %*s %12s %12s  %s\n", "thread", BYTES_WIDTH, "bytes", "writes", "reads", "code  [data]");
    for (size_t i = 0; i < min_u64(line->users.count, limit); i++)
        print_user(report, line->address, &line->users.items[i], limit);
    if (limit < line->users.count)
        printf("Showing %zu of %zu threads; --limit 0 shows all.\n", limit, line->users.count);
    free(shown);
    free(name);
}

void print_sharing(struct sharing_tracker *tracker, uint64_t line_size, size_t limit)
{
    struct sharing_report report = make_report(tracker, line_size);
    if (report.lines.count)
        printf("\nThreads contend for %zu cache line%s.\n", report.lines.count, plural(report.lines.count));
    else
        puts("\nThreads contend for no cache line.");
    for (size_t i = 0; i < min_u64(limit, report.lines.count); i++)
        print_line(&report, &report.lines.items[i], limit);
    print_limit_note(limit, report.lines.count);
    shared_lines_deinit(&report.lines);
}

static json_t *access_json(const struct line_access *access)
{
    json_t *object = json_pack("{so so so so so}", "offset", json_count(access->offset), "size",
                               json_count(access->size), "reads", json_count(access->reads), "writes",
                               json_count(access->writes), "code", instruction_json(access->code));
    if (!access->data.owner)
        return object;
    char *name = data_owner_name(access->data.owner);
    char *field = data_place_field(access->data);
    json_object_set_new(object, "name", json_text(name));
    if (field)
        json_object_set_new(object, "field", json_text(field));
    free(field);
    free(name);
    return object;
}

static json_t *user_json(const struct sharing_report *report, uint64_t line, const struct line_user *user)
{
    access_vector accesses = list_accesses(report, line, user);
    json_t *list = json_array();
    vector_for_each (access, &accesses)
        json_array_append_new(list, access_json(access));
    vector_deinit(&accesses);
    return json_pack("{so so so so}", "thread", json_count(user->thread->id), "reads", json_count(user->reads),
                     "writes", json_count(user->writes), "accesses", list);
}

static json_t *line_json(const struct sharing_report *report, const struct shared_line *line)
{
    const struct data_owner *owner = owner_of_line(line);
    char *name = owner ? data_owner_name(owner) : text_copy("unknown");
    json_t *threads = json_array();
    vector_for_each (user, &line->users)
        json_array_append_new(threads, user_json(report, line->address, user));
    json_t *object = json_pack(
        "{so so ss so* sb so so so so so}", "address", json_address(line->address), "name", json_text(name), "kind",
        kind_of_owner(owner), "site", owner ? data_site_json(owner) : NULL, "is_false", is_falsely_shared(line),
        "writes", json_count(line->writes), "false_contention", json_count(line->false_contention), "true_contention",
        json_count(line->true_contention), "process", json_count(line->process->header.process), "threads", threads);
    free(name);
    return object;
}

json_t *sharing_json(struct sharing_tracker *tracker, uint64_t line_size, size_t limit)
{
    struct sharing_report report = make_report(tracker, line_size);
    json_t *list = json_array();
    for (size_t i = 0; i < min_u64(limit, report.lines.count); i++)
        json_array_append_new(list, line_json(&report, &report.lines.items[i]));
    shared_lines_deinit(&report.lines);
    return list;
}

void print_false_sharing_note(struct sharing_tracker *tracker, uint64_t line_size, uint64_t accesses)
{
    struct sharing_report report = make_report(tracker, line_size);
    uint64_t contention = 0;
    uint64_t writes = 0;
    vector_for_each (line, &report.lines) {
        contention += is_falsely_shared(line) ? line->false_contention : 0;
        writes += is_falsely_shared(line) ? line->writes : 0;
    }
    if (contention >= max_u64(NOTABLE_CONTENTION, accesses / NOTABLE_SHARE))
        printf("False sharing: about %" PRIu64 " writes go to cache lines in which other threads use other bytes. "
               "`graft simulate --sharing` lists them.\n",
               writes);
    shared_lines_deinit(&report.lines);
}
