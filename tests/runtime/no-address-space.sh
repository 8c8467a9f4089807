#!/usr/bin/env bash
# Threads for whose buffers there is no room run on, and are counted.
. "$(dirname "$0")/../lib/tracing.sh"

cat >crowd.c <<'END'
#include <pthread.h>
#include <stdio.h>
static pthread_barrier_t all_here;
static void *meet(void *unused) { return pthread_barrier_wait(&all_here) > 0 ? &all_here : unused; }
int main(void)
{
    pthread_t threads[40];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_barrier_init(&all_here, NULL, 40);
    for (int i = 0; i < 40; i++)
        if (pthread_create(&threads[i], &small, meet, NULL))
            return 1;
    for (int i = 0; i < 40; i++)
        pthread_join(threads[i], NULL);
    puts("met");
}
END
gcc -O2 -pthread crowd.c -o crowd
graft instrument memory crowd -o logged >/dev/null

expect_equal "$(prlimit --as=$((80 << 20)) ./logged 2>err)" met
has 'no address space to spare; the program runs on' err
expect_true "$(total graft.data .lost) > 20"
expect_equal "$(total graft.data '.lost + (.threads | length)')" 41

# Here not even the hub has room.
expect_equal "$(GRAFT_OUTPUT=tight.data prlimit --as=$((12 << 20)) ./logged 2>err)" met
expect_equal "$(total tight.data .lost)" 1
