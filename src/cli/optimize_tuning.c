/* Prints what tuning chose and why, as text and as JSON. */
#include "cli/optimize_tuning.h"

#include "report/json.h"
#include "report/names.h"

#include <stdio.h>

static void print_measurement(const struct tune_options *options, const struct measurement *measurement)
{
    const struct estimate *speedup = &measurement->speedup;
    printf("%.3f times as %s (95%% interval %.3f to %.3f; %zu pairs); peak memory %+.0f%%\n", speedup->value,
           options->metric ? "good" : "fast", speedup->low, speedup->high, measurement->pairs,
           100 * (measurement->memory - 1));
}

static void print_finding(const struct tune_options *options, enum choice choice, const struct finding *finding)
{
    const int option_width = 24;
    char *reason = printable(finding->reason);
    printf("  %-3s  %-*s %s\n", finding->is_kept ? "yes" : "no", option_width, choice_options[choice], reason);
    if (finding->measurement.pairs) {
        printf("%7s", "");
        print_measurement(options, &finding->measurement);
    }
    free(reason);
}

void print_tuning(const struct tune_options *options, const struct tuning *tuning)
{
    if (!tuning->total.pairs) {
        char *obstacle = printable(tuning->obstacle);
        printf("Not tuned, so the defaults hold: %s.\n", obstacle);
        free(obstacle);
        return;
    }
    printf("Tuned by %s:\n", options->metric ? "the metric" : "CPU time");
    for (enum choice choice = 0; choice < CHOICES; choice++)
        print_finding(options, choice, &tuning->findings[choice]);
    fputs("In all: ", stdout);
    print_measurement(options, &tuning->total);
    if (!tuning->has_compared_output && !options->ignores_output && !options->metric)
        puts(
            "The output varies from run to run, so only the exit status was compared. If the command runs for a fixed\n"
            "time and prints its speed, give --metric.");
}

void print_heap_advice(void)
{
    puts("Page faults take much of the time. --huge-heap may save most of them; --tune measures whether it does.");
}

json_t *json_of_measurement(const struct measurement *measurement)
{
    if (!measurement->pairs)
        return json_null();
    return json_pack("{sf sf sf so sf}", "speedup", measurement->speedup.value, "speedup_low", measurement->speedup.low,
                     "speedup_high", measurement->speedup.high, "pairs", json_count(measurement->pairs), "memory",
                     measurement->memory);
}

static json_t *json_of_tuning(const struct tune_options *options, const struct tuning *tuning)
{
    json_t *chosen = json_array();
    json_t *settings = json_array();
    for (enum choice choice = 0; choice < CHOICES; choice++) {
        const struct finding *finding = &tuning->findings[choice];
        if (finding->is_kept)
            json_array_append_new(chosen, json_text(choice_options[choice]));
        json_array_append_new(settings, json_pack("{ss sb so so}", "option", choice_options[choice], "kept",
                                                  finding->is_kept, "reason", json_text(finding->reason), "measured",
                                                  json_of_measurement(&finding->measurement)));
    }
    return json_pack("{so so ss so sb so}", "chosen", chosen, "settings", settings, "measure",
                     options->metric ? "metric" : "cpu_seconds", "measured", json_of_measurement(&tuning->total),
                     "output_compared", tuning->has_compared_output, "obstacle",
                     tuning->obstacle ? json_text(tuning->obstacle) : json_null());
}

void add_tuning_json(const struct optimize_options *options, const struct tuning *tuning, bool suggests_huge_heap,
                     json_t *object)
{
    if (options->tune)
        json_object_set_new(object, "tuning", tuning->has_begun ? json_of_tuning(options->tune, tuning) : json_null());
    else
        json_object_set_new(object, "huge_heap_suggested", json_boolean(suggests_huge_heap));
}
