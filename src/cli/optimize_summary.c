/* Prints the figures of `graft optimize`, and the commands that the user will want next. */
#include "cli/optimize_summary.h"

#include "base/memory.h"
#include "cli/optimize_tuning.h"
#include "cli/shell.h"
#include "report/json.h"
#include "report/names.h"
#include "report/table.h"

#include <math.h>
#include <stdio.h>

/* Shares of the command's CPU time. Below the first, a single file is told to be a minor part of the work; below the
 * second, it promises no gain; below the third, a file that is left gets no row of its own. */
static const double MINOR_SHARE = 0.25;
static const double NEGLIGIBLE_SHARE = 0.05;
static const double UNLISTED_SHARE = 0.01;

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static double per_thousand(const struct forecast *forecast, uint64_t count)
{
    return 1000 * share(count, forecast->instructions);
}

static double moved_share(const struct forecast *forecast)
{
    return share(forecast->instructions_in_new_code, forecast->instructions);
}

static json_t *json_of_summary(const struct optimize_options *options, const struct optimize_summary *summary,
                               bool expects_gain)
{
    const struct forecast *forecast = &summary->forecast;
    json_t *object =
        json_pack("{so so so so so sf so so sb}", "functions", json_count(summary->functions), "functions_moved",
                  json_count(summary->functions_moved), "bytes_with_fdes", json_count(summary->bytes_with_fdes),
                  "bytes_moved", json_count(summary->bytes_moved), "instructions", json_count(forecast->instructions),
                  "hot_share_moved", moved_share(forecast), "taken_branches_before", json_count(forecast->taken_before),
                  "taken_branches_after", json_count(forecast->taken_after), "gain_expected", expects_gain);
    if (options->allows_stale)
        json_object_set_new(object, "matched_share", json_real(summary->matched_share));
    return object;
}

static void print_text(const char *text)
{
    char *shown = printable(text);
    fputs(shown, stdout);
    free(shown);
}

/* An operand that starts with a dash would be taken for an option. */
static void print_file_operand(const char *path)
{
    char *operand = text_format("%s%s", path[0] == '-' ? "./" : "", path);
    print_shell_word(operand);
    free(operand);
}

static void print_command(const struct workload *workload)
{
    fputs(workload->command ? " --" : " -- COMMAND...", stdout);
    for (char *const *word = workload->command; word && *word; word++)
        print_shell_word(*word);
    putchar('\n');
}

static void print_option(const char *name, const char *value)
{
    if (!value)
        return;
    print_shell_word(name);
    print_shell_word(value);
}

static void print_workload(const struct workload *workload)
{
    print_option("--ready", workload->ready);
    print_option("--load", workload->load);
    print_command(workload);
}

/* A gain that tuning has measured outweighs the forecast. */
static bool file_promises_gain(const struct optimize_result *result, const struct tuning *tuning)
{
    if (tuning->total.speedup.low > 1)
        return true;
    return result->share >= NEGLIGIBLE_SHARE && forecast_expects_gain(&result->summary.forecast);
}

static void print_where_work_is(const struct optimize_options *options, const struct optimize_result *result)
{
    bool is_sampled = time_sampler_has_enough(&result->times);
    print_text(options->input);
    printf(" has only %s%.1f%% of the %s.%s\n", is_sampled ? "" : "about ", 100 * result->share,
           options->training.workload.command ? "command's CPU time" : "profile's samples",
           is_sampled ? " The work is in:" : "");
    vector_for_each (file, &result->times.files) {
        if (!is_sampled || file->share < NEGLIGIBLE_SHARE)
            break;
        printf("  %5.1f%%  ", 100 * file->share);
        print_text(file->path);
        putchar('\n');
    }
    fputs("To find and optimize the files that matter, leave FILE out:\n  graft optimize -o DIR", stdout);
    vector_for_each (profile, options->profiles)
        print_option("--profile", *profile);
    if (options->training.workload.command)
        print_workload(&options->training.workload);
    else
        putchar('\n');
}

static void print_prospect(const struct optimize_options *options, const struct optimize_result *result,
                           const struct tuning *tuning)
{
    const bool promises_gain = file_promises_gain(result, tuning);
    if (!promises_gain && result->share < NEGLIGIBLE_SHARE)
        puts("Expect no gain: the file does almost none of the work.");
    else if (!promises_gain)
        puts("Expect no gain: the new layout saves too few taken branches on this profile.");
    if (result->share < MINOR_SHARE)
        print_where_work_is(options, result);
    if (!promises_gain)
        return;
    fputs("Measure the gain, best on another input than the training input:\n  graft compare", stdout);
    print_file_operand(options->input);
    print_file_operand(options->output);
    print_workload(&options->training.workload);
}

void print_file_summary(const struct optimize_options *options, const struct optimize_result *result,
                        const struct tuning *tuning)
{
    const struct optimize_summary *summary = &result->summary;
    const struct forecast *forecast = &summary->forecast;
    fputs("Wrote ", stdout);
    print_text(options->output);
    printf(": %zu of %zu functions %s.\n", summary->functions_moved, summary->functions,
           options->settings.shuffles ? "shuffled" : "moved");
    if (options->settings.shuffles)
        return;
    if (summary->matched_share < 1)
        printf("The profile is of another build; %.1f%% of it was matched to this one.\n",
               100 * summary->matched_share);
    printf("%.2f%% of the profile's instructions now run in new code.\n", 100 * moved_share(forecast));
    printf("Taken branches per 1,000 instructions: %.1f before, %.1f after.\n",
           per_thousand(forecast, forecast->taken_before), per_thousand(forecast, forecast->taken_after));
    if (options->tune)
        print_tuning(options->tune, tuning);
    if (result->suggests_huge_heap)
        print_heap_advice();
    print_prospect(options, result, tuning);
}

void print_file_json(const struct optimize_options *options, const struct optimize_result *result,
                     const struct tuning *tuning)
{
    json_t *object = json_of_summary(options, &result->summary, file_promises_gain(result, tuning));
    add_tuning_json(options, tuning, result->suggests_huge_heap, object);
    if (time_sampler_has_enough(&result->times)) {
        json_t *time = json_array();
        vector_for_each (file, &result->times.files)
            json_array_append_new(time, json_pack("{so sf}", "path", json_text(file->path), "share", file->share));
        json_object_set_new(object, "share", json_real(result->share));
        json_object_set_new(object, "cpu_time", time);
    }
    json_print(object);
    if (result->share < NEGLIGIBLE_SHARE)
        options->training.listener->warn("%s does almost none of the work; leave FILE out to optimize what does",
                                         options->input);
}

/* Prints a row's share, size and path. */
static void print_row(const struct application_file *file)
{
    const double megabyte = 1e6;
    printf("  %5.1f%%  ", 100 * file->share);
    if (!file->size)
        printf("%9s  ", "");
    else if ((double)file->size < megabyte)
        printf("%6.0f kB  ", (double)file->size / 1000);
    else
        printf("%6.1f MB  ", (double)file->size / megabyte);
    print_text(file->path);
}

static void print_forecast(const struct application_file *file)
{
    const struct forecast *forecast = &file->summary.forecast;
    const int indent = 21;
    printf("\n%*staken branches per 1,000 instructions: %.1f before, %.1f after%s\n", indent, "",
           per_thousand(forecast, forecast->taken_before), per_thousand(forecast, forecast->taken_after),
           forecast_expects_gain(forecast) ? "" : "; expect no gain");
    if (1 - moved_share(forecast) >= NEGLIGIBLE_SHARE)
        printf("%*s%.0f%% of its work stays in old code, as in functions that cannot move\n", indent, "",
               100 * (1 - moved_share(forecast)));
    if (file->used_samples)
        printf("%*sfrom samples of the first run, which give less gain than counts\n", indent, "");
    if (file->summary.matched_share < 1)
        printf("%*sfrom a profile of another build, of which %.1f%% was matched\n", indent, "",
               100 * file->summary.matched_share);
}

static void print_optimized_files(const struct application_files *files)
{
    double total = 0;
    vector_for_each (file, &files->all)
        total += file->is_optimized ? file->share : 0;
    fputs("Wrote the bundle ", stdout);
    print_text(files->options->output);
    printf(": %zu file%s, with %.0f%% of the %s.\n", files->optimized_count, plural(files->optimized_count),
           100 * total, files->options->training.workload.command ? "CPU time" : "profile");
    vector_for_each (file, &files->all) {
        if (file->is_optimized) {
            print_row(file);
            print_forecast(file);
        }
    }
}

static void print_left_files(const struct application_files *files)
{
    size_t unlisted = 0;
    double unlisted_share = 0;
    if (files->all.count > files->optimized_count)
        puts("Left as they are:");
    vector_for_each (file, &files->all) {
        if (file->is_optimized)
            continue;
        if (file->share < UNLISTED_SHARE) {
            unlisted++;
            unlisted_share += file->share;
            continue;
        }
        print_row(file);
        fputs(": ", stdout);
        print_text(file->reason);
        putchar('\n');
    }
    if (unlisted)
        printf("  %5.1f%%  %9s  %zu more, with too small a share\n", 100 * unlisted_share, "", unlisted);
}

static void print_next_steps(const struct optimize_options *options)
{
    fputs("Measure the gain, best on another input than the training input:\n  graft compare", stdout);
    print_file_operand(options->output);
    print_workload(&options->training.workload);
    fputs("Use the bundle for one command, or put its files in place for all:\n  graft run", stdout);
    print_file_operand(options->output);
    print_command(&options->training.workload);
    fputs("  sudo graft install", stdout);
    print_file_operand(options->output);
    putchar('\n');
}

void print_bundle_summary(const struct application_files *files)
{
    if (files->optimized_count)
        print_optimized_files(files);
    print_left_files(files);
    if (files->tuning.has_begun)
        print_tuning(files->options->tune, &files->tuning);
    if (files->suggests_huge_heap)
        print_heap_advice();
    if (files->optimized_count)
        print_next_steps(files->options);
}

static json_t *json_of_file(const struct optimize_options *options, const struct application_file *file)
{
    const char *why_chosen = file->is_named     ? "is named with --in"
                             : file->is_busiest ? "ran the most instructions"
                                                : "has a large enough share";
    json_t *object = json_pack("{so sf sb so so}", "path", json_text(file->path), "share", file->share, "optimized",
                               file->is_optimized, "reason", json_text(file->reason ? file->reason : why_chosen),
                               "size", json_count(file->size));
    if (file->is_optimized) {
        json_object_update_new(
            object, json_of_summary(options, &file->summary, forecast_expects_gain(&file->summary.forecast)));
        json_object_set_new(object, "used_samples", json_boolean(file->used_samples));
    }
    if (file->gain.pairs)
        json_object_set_new(object, "measured", json_of_measurement(&file->gain));
    return object;
}

void print_bundle_json(const struct application_files *files)
{
    json_t *list = json_array();
    double matched_share = 1;
    vector_for_each (file, &files->all) {
        json_array_append_new(list, json_of_file(files->options, file));
        matched_share = file->is_optimized ? fmin(matched_share, file->summary.matched_share) : matched_share;
    }
    json_t *object = json_pack("{so}", "files", list);
    add_tuning_json(files->options, &files->tuning, files->suggests_huge_heap, object);
    if (files->options->allows_stale)
        json_object_set_new(object, "matched_share", json_real(matched_share));
    json_print(object);
}
