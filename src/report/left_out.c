/* Words the counts of what was left out; see the header. */
#include "report/left_out.h"

#include "base/memory.h"
#include "report/json.h"
#include "report/table.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_line(char **text, uint64_t count, const char *noun, const char *rest)
{
    if (!count)
        return;
    char *longer = text_format("%s%s%" PRIu64 " %s%s %s", *text, **text ? "\n" : "", count, noun, plural(count), rest);
    free(*text);
    *text = longer;
}

char *describe_left_out(const struct left_out *left_out)
{
    char *text = text_copy("");
    char *too_short = text_format("left out on purpose, as shorter than --min-time %s",
                                  duration_text(left_out->options.min_time).letters);
    add_line(&text, left_out->too_short, "call", too_short);
    add_line(&text, left_out->outside, "call", "left out on purpose, as outside the functions of --within");
    add_line(&text, left_out->overwritten, "older call", "left out on purpose, to keep within --max-size");
    add_line(&text, left_out->folded, "call", "counted under [folded], as the summary had no room for the callers");
    add_line(&text, left_out->folded_threads, "later thread", "counted with earlier ones, as \"several threads\"");
    free(too_short);
    return text;
}

void add_left_out_json(const struct left_out *left_out, json_t *report)
{
    json_object_set_new(report, "left_out",
                        json_pack("{so so so}", "min_time", json_count(left_out->too_short), "within",
                                  json_count(left_out->outside), "max_size", json_count(left_out->overwritten)));
    json_object_set_new(report, "is_summary", json_boolean(left_out->options.is_summary));
    if (left_out->options.is_summary)
        json_object_set_new(report, "folded",
                            json_pack("{so so}", "calls", json_count(left_out->folded), "threads",
                                      json_count(left_out->folded_threads)));
}
