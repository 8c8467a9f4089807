/* Calls each function of shapes.S with a thousand numbers from argv[1] on, and prints a hash of the results. */
#include <stdio.h>
#include <stdlib.h>

typedef long shape(long x);

shape computes_goto, calls_import, calls_pointer, has_usual_case, branches_to_jump, calls_leaf, has_late_hot_path,
    has_cold_path, shares_tail, light_caller, has_usual_label, passes_flags_to_label, threads_labels;

int main(int count, char **arguments)
{
    long first = count > 1 ? atol(arguments[1]) : 0;
    unsigned long hash = 0;
    for (long x = first; x < first + 1000; x++) {
        const long results[] = {computes_goto(x),    calls_import(x), calls_pointer(x),     has_usual_case(x),
                                branches_to_jump(x), calls_leaf(x),   has_late_hot_path(x), has_cold_path(x),
                                shares_tail(x),      light_caller(x), has_usual_label(x),   passes_flags_to_label(x),
                                threads_labels(x)};
        for (size_t i = 0; i < sizeof results / sizeof *results; i++)
            hash = hash * 31 + (unsigned long)results[i];
    }
    printf("%lx\n", hash);
    return 0;
}
