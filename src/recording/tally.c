/* Sums, creates and updates the tally files of a recording. */
#include "recording/tally.h"

#include "base/files/file.h"
#include "base/memory.h"
#include "recording/folder.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static struct error *add_to_totals(void *context, const char *name, struct span *bytes)
{
    (void)name;
    struct tally_totals *totals = context;
    struct tally tally;
    struct cursor cursor = cursor_over(*bytes);
    if (!cursor_read(&cursor, &tally, sizeof tally) ||
        memcmp(tally.file.magic, TALLY_MAGIC, sizeof tally.file.magic) != 0)
        return NULL;
    totals->lost += tally.lost;
    totals->refused_call = tally.refused_call ? tally.refused_call : totals->refused_call;
    for (size_t i = 0; i < TALLY_BREADCRUMBS; i++) {
        totals->breadcrumbs += tally.breadcrumbs[i] != 0;
        totals->system_call = tally.breadcrumbs[i] ? tally.breadcrumbs[i] - 1U : totals->system_call;
    }
    return NULL;
}

struct tally_totals recording_read_tallies(const char *path)
{
    struct tally_totals totals = {0};
    error_destroy(recording_read_files(path, TALLY_SUFFIX, add_to_totals, &totals));
    return totals;
}

struct error *recording_put_tally(const char *path, uint64_t key, uint64_t lost)
{
    const struct tally tally = {file_header_create(TALLY_FORMAT, offsetof(struct tally, breadcrumbs)), .lost = lost};
    char *name = text_format("%016" PRIx64 TALLY_SUFFIX, key);
    struct error *error = recording_put_file(path, name, (struct span){(const uint8_t *)&tally, sizeof tally, 0});
    free(name);
    return error;
}

struct error *recording_add_to_tally(const char *path, uint64_t key, uint64_t lost)
{
    char *file = text_format("%s/%016" PRIx64 TALLY_SUFFIX, path, key);
    int descriptor = open(file, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    struct tally *tally = MAP_FAILED;
    if (descriptor >= 0 && lseek(descriptor, 0, SEEK_END) == sizeof *tally)
        tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (descriptor >= 0)
        close(descriptor);
    free(file);
    if (tally == MAP_FAILED)
        return recording_put_tally(path, key, lost);
    __atomic_fetch_add(&tally->lost, lost, __ATOMIC_RELAXED);
    munmap(tally, sizeof *tally);
    return NULL;
}
