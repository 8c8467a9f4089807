/* SystemTap probes: one on a function's first byte, where the patch goes, one in a loop, and one in cold code,
 * which runs only when a tracer has set its semaphore. */
#include "../programs/subject.h"

#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

#define SEMAPHORE __attribute__((section(".probes"), used)) static volatile unsigned short

SEMAPHORE subject_first_semaphore;
SEMAPHORE subject_loop_semaphore;
SEMAPHORE subject_cold_semaphore;

SEPARATE static void visit(long rounds)
{
    STAP_PROBE1(subject, first, rounds);
    for (long round = 0; round < rounds; round++) {
        STAP_PROBE1(subject, loop, round);
        if (round == 2 && subject_cold_semaphore) {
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
