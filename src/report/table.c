/* Formats the numbers and columns that the printed tables share. */
#include "report/table.h"

#include "base/files/file.h"
#include "base/numbers.h"
#include "report/names.h"

#include <inttypes.h>
#include <string.h>

#define MODULE_TITLE "module"

struct short_text duration_text(uint64_t nanoseconds)
{
    static const char *const units[] = {"us", "ms", "s "};
    size_t unit = (size_t)(nanoseconds >= 1000000) + (nanoseconds >= 1000000000);
    uint64_t thousandths = nanoseconds / (unit == 0 ? 1 : (unit == 1 ? 1000 : 1000000));
    struct short_text text;
    snprintf(text.letters, sizeof text.letters, "%" PRIu64 ".%03" PRIu64 " %s", thousandths / 1000, thousandths % 1000,
             units[unit]);
    return text;
}

double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

int widen_module_column(int width, const char *path)
{
    return (int)max_u64(max_u64((uint64_t)width, strlen(MODULE_TITLE)), strlen(path_base_name(path)));
}

void print_module_heading(int width, const char *last_title)
{
    printf("  %-*s  %s\n", width, MODULE_TITLE, last_title);
}

void print_module(int width, const char *path)
{
    char *module = printable(path_base_name(path));
    printf("  %-*s  ", width, module);
    free(module);
}

void print_limit_note(size_t shown, size_t count)
{
    if (shown < count)
        printf("Showing %zu of %zu rows; --limit 0 shows all.\n", shown, count);
}

const char *idle_mark(uint64_t time, uint64_t idle_time)
{
    if (idle_time <= time / 2)
        return "";
    return idle_time >= time - time / 100 ? " (idle)" : " (mostly idle)";
}
