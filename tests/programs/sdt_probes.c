/* SystemTap probes: one on a function's first byte, where the patch goes, one in a loop, and one in cold code. */
#include "subject.h"

#include <sys/sdt.h>

SEPARATE static void visit(long rounds)
{
    STAP_PROBE1(subject, first, rounds);
    for (long round = 0; round < rounds; round++) {
        STAP_PROBE1(subject, loop, round);
        if (round == 2) {
            puts("cold");
            STAP_PROBE1(subject, cold, rounds);
        }
    }
}

int main(int count, char **words)
{
    void (*volatile through_pointer)(long) = visit;
    visit(1);
    through_pointer(has_argument(count, words, "train") ? 2 : 4);
    return 0;
}
