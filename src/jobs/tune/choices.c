/* What each choice means for the optimizer's settings. */
#include "jobs/tune/choices.h"

enum {
    LARGER_BUDGET = 500 /* percent */
};

const char *const choice_options[CHOICES] = {
    [CHOICE_HUGE_HEAP] = "--huge-heap",
    [CHOICE_HUGE_PAGES] = "--huge-pages",
    [CHOICE_LARGER_BUDGET] = "--code-budget=500",
    [CHOICE_NO_PREFAULT] = "--disable-pass=prefault",
};

struct optimizer_settings settings_with_choices(const struct optimizer_settings *settings, choice_set choices)
{
    struct optimizer_settings changed = *settings;
    if (choices & only(CHOICE_HUGE_HEAP))
        changed.has_huge_heap = true;
    if (choices & only(CHOICE_HUGE_PAGES))
        changed.has_huge_pages = true;
    if (choices & only(CHOICE_LARGER_BUDGET))
        changed.layout.code_budget = LARGER_BUDGET;
    if (choices & only(CHOICE_NO_PREFAULT))
        changed.layout.disabled_passes |= UINT32_C(1) << PASS_PREFAULT;
    return changed;
}

bool choice_is_given(const struct optimizer_settings *settings, enum choice choice)
{
    const bool is_given[CHOICES] = {
        [CHOICE_HUGE_HEAP] = settings->has_huge_heap,
        [CHOICE_HUGE_PAGES] = settings->has_huge_pages,
        [CHOICE_LARGER_BUDGET] = settings->layout.code_budget != 0,
        [CHOICE_NO_PREFAULT] = !layout_runs_pass(&settings->layout, PASS_PREFAULT),
    };
    return is_given[choice];
}
