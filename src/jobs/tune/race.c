/* Drives a comparer round by round, and looks at the questions at growing intervals. */
#include "jobs/tune/race.h"

#include "base/clock.h"

#include <math.h>

enum {
    MOST_PAIRS = 200,
    LATE_SECONDS = 45,
    LAST_SECONDS = 150,
};

static const double MEMORY_NOISE = 1.02;
static const double STEADY_TIME = 1.01; /* runs that agree this well may be ended by a clock */

void race_init(const struct tuner *tuner, struct race *race)
{
    *race = (struct race){tuner};
    struct side *side = lineup_add_side(&race->lineup, "the original");
    vector_for_each (file, &tuner->files)
        race->failure = error_first(race->failure, side_add_original(side, file->path));
}

void race_deinit(struct race *race)
{
    comparer_destroy(race->comparer);
    error_destroy(race->failure);
    vector_deinit(&race->questions);
    lineup_deinit(&race->lineup);
}

size_t race_add_side(struct race *race, choice_set choices, const struct tuned_file *without)
{
    struct side *side = lineup_add_side(&race->lineup, race->tuner->options->output);
    vector_for_each (file, &race->tuner->files)
        race->failure =
            error_first(race->failure, file == without ? side_add_original(side, file->path)
                                                       : side_add_candidate(side, variant_for(file, choices)->path));
    return race->lineup.sides.count - 1;
}

struct error *race_start(struct race *race, struct replayed_input *input)
{
    const struct optimize_options *options = race->tuner->options;
    if (race->failure)
        return error_create("%s", race->failure->message);
    TRY(replayed_input_rewind(input));
    const struct compare_options comparing = {
        &race->lineup,
        {options->training.workload, options->prepare, options->tune->metric,
         .ignores_output = options->tune->ignores_output, .input = input->descriptor},
        .is_tuning = true,
    };
    return comparer_create(&comparing, &race->comparer);
}

/* CPU time is what a busy machine disturbs least. */
static enum measure deciding_measure(const struct race *race)
{
    return race->tuner->options->tune->metric ? MEASURE_METRIC : MEASURE_CPU_SECONDS;
}

struct estimate race_estimate(const struct race *race, size_t side, size_t other, enum measure measure)
{
    ratio_vector ratios = comparer_ratios(race->comparer, side, other, measure);
    const struct estimate estimate =
        ratios.count ? estimate_ratio(ratios.items, ratios.count) : (struct estimate){1, 1, 1};
    vector_deinit(&ratios);
    return estimate;
}

static double memory_of(const struct race *race, size_t side)
{
    return 1 / race_estimate(race, side, ORIGINAL_SIDE, MEASURE_PEAK_BYTES).value;
}

static bool has_differed(const struct race *race, size_t side, size_t other)
{
    return comparer_difference(race->comparer, side) || comparer_difference(race->comparer, other);
}

struct measurement race_measurement(const struct race *race, size_t side, size_t other)
{
    if (has_differed(race, side, other))
        return (struct measurement){0};
    ratio_vector ratios = comparer_ratios(race->comparer, side, other, deciding_measure(race));
    const struct measurement measurement = {ratios.count, estimate_ratio(ratios.items, ratios.count),
                                            memory_of(race, side)};
    vector_deinit(&ratios);
    return measurement;
}

bool race_takes_too_much_memory(const struct race *race, size_t side, size_t other)
{
    const double usual = memory_of(race, other);
    return memory_of(race, side) > (usual > MEMORY_LIMIT ? MEMORY_NOISE * usual : MEMORY_LIMIT);
}

static enum gain_verdict judge(const struct race *race, const struct question *question, enum urgency urgency)
{
    ratio_vector ratios = comparer_ratios(race->comparer, question->side, question->other, deciding_measure(race));
    const enum gain_verdict verdict = question->file
                                          ? judge_file(ratios.items, ratios.count, question->file->share, urgency)
                                          : judge_setting(ratios.items, ratios.count, urgency);
    vector_deinit(&ratios);
    return verdict;
}

/* A benchmark that runs for a fixed time takes as long however fast it is, and tells the gain only in its output. */
static bool may_run_for_fixed_time(const struct race *race)
{
    const double speedup = race_estimate(race, LEADING_SIDE, ORIGINAL_SIDE, MEASURE_SECONDS).value;
    return !comparer_compares_output(race->comparer) && fmax(speedup, 1 / speedup) < STEADY_TIME;
}

bool race_shows_useless(const struct race *race, size_t side, size_t other, struct tuned_file *file)
{
    const struct question question = {side, other, file};
    if (has_differed(race, side, other) || judge(race, &question, URGENCY_LAST) != VERDICT_USELESS)
        return false;
    return deciding_measure(race) == MEASURE_METRIC ||
           (race_estimate(race, side, other, MEASURE_SECONDS).low <= 1 && !may_run_for_fixed_time(race));
}

static void look_at_questions(struct race *race, enum urgency urgency)
{
    vector_for_each (question, &race->questions) {
        if (question->verdict != VERDICT_OPEN)
            continue;
        const bool is_moot = !question->file && race_takes_too_much_memory(race, question->side, question->other);
        question->verdict = is_moot ? VERDICT_UNPROVEN : judge(race, question, urgency);
    }
}

static void close_questions_of_differing_sides(struct race *race)
{
    vector_for_each (question, &race->questions)
        if (has_differed(race, question->side, question->other))
            question->verdict = VERDICT_UNPROVEN;
}

/* Returns whether any question is still open. */
static bool retire_settled_sides(struct race *race)
{
    bool is_any_open = false;
    for (size_t side = LEADING_SIDE; side < race->lineup.sides.count; side++) {
        bool is_needed = false;
        vector_for_each (question, &race->questions)
            is_needed |= question->verdict == VERDICT_OPEN && (question->side == side || question->other == side);
        if (!is_needed && side != LEADING_SIDE)
            comparer_retire(race->comparer, side);
        is_any_open |= is_needed;
    }
    return is_any_open;
}

struct error *race_run(struct race *race)
{
    const struct optimize_options *options = race->tuner->options;
    const size_t most_rounds = options->tune->most_pairs ? options->tune->most_pairs : MOST_PAIRS;
    const uint64_t start = monotonic_nanoseconds();
    size_t next_look = FEWEST_RATIOS_FOR_INTERVAL;
    enum urgency last_urgency = URGENCY_NONE;
    for (size_t rounds = 1; !comparer_difference(race->comparer, LEADING_SIDE); rounds++) {
        options->training.listener->progress("tuning", options->output, rounds - 1, most_rounds);
        TRY(comparer_run_round(race->comparer));
        close_questions_of_differing_sides(race);
        if (rounds < FEWEST_RATIOS_FOR_INTERVAL)
            continue;
        const uint64_t seconds = (monotonic_nanoseconds() - start) / NANOSECONDS;
        const enum urgency urgency = rounds >= most_rounds || seconds >= LAST_SECONDS ? URGENCY_LAST
                                     : seconds >= LATE_SECONDS                        ? URGENCY_LATE
                                                                                      : URGENCY_NONE;
        if (rounds >= next_look || urgency != last_urgency) {
            look_at_questions(race, urgency);
            next_look = rounds + rounds / 2;
            last_urgency = urgency;
        }
        if (!retire_settled_sides(race))
            break;
    }
    const char *unsteadiness = comparer_difference(race->comparer, ORIGINAL_SIDE);
    return unsteadiness ? error_create("%s", unsteadiness) : NULL;
}
