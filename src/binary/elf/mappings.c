/* Keeps sorted lists of mappings, and parses /proc/PID/maps. */
#include "binary/elf/mappings.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

void mappings_add(mapping_vector *mappings, struct mapping mapping)
{
    mapping_vector kept = {0};
    vector_for_each (old, mappings) {
        uint64_t resumes = max_u64(old->start, mapping.end);
        if (old->start < mapping.start)
            vector_push(&kept, (struct mapping){old->start, min_u64(old->end, mapping.start), old->offset, old->file});
        if (old->end > resumes)
            vector_push(&kept, (struct mapping){resumes, old->end, old->offset + (resumes - old->start), old->file});
    }
    vector_push(&kept, mapping);
    vector_sort_by_key(&kept);
    vector_deinit(mappings);
    *mappings = kept;
}

const struct mapping *mapping_at(const mapping_vector *mappings, uint64_t address)
{
    const struct mapping *mapping = vector_floor(mappings, address);
    return mapping && address < mapping->end ? mapping : NULL;
}

bool mapping_bias(const struct mapping *mapping, const struct image *image, uint64_t *bias)
{
    vector_for_each (segment, &image->segments) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) &&
            segment->p_offset < mapping->offset + (mapping->end - mapping->start) &&
            mapping->offset < segment->p_offset + segment->p_filesz) {
            *bias = mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr;
            return true;
        }
    }
    return false;
}

/* Parses a line of the form "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static struct mapped_region parse_region(char *line)
{
    struct mapped_region region = {.start = strtoull(line, &line, 16)};
    region.end = strtoull(line + 1, &line, 16);
    region.is_code = line[3] == 'x';
    region.is_read_only = strncmp(line, " r--", strlen(" r--")) == 0;
    region.offset = strtoull(line + strlen(" rwxp"), &line, 16);
    region.inode = strtoull(line + 1 + strcspn(line + 1, " "), &line, 10);
    line += strspn(line, " ");
    region.path = text_format("%.*s", (int)strcspn(line, "\n"), line);
    return region;
}

struct error *regions_read(pid_t process, region_vector *regions)
{
    char *path = text_format("/proc/%d/maps", process);
    FILE *file = fopen(path, "re");
    struct error *error = file ? NULL : error_from_errno("%s", path);
    char *line = NULL;
    for (size_t capacity = 0; file && getline(&line, &capacity, file) > 0;)
        vector_push(regions, parse_region(line));
    if (file)
        fclose(file);
    free(line);
    free(path);
    return error;
}

void regions_deinit(region_vector *regions)
{
    vector_for_each (region, regions)
        free(region->path);
    vector_deinit(regions);
}
