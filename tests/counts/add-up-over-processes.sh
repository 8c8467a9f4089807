#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

counter_files() { find "$1" -name '*.slot' | wc -l; }

gcc -O2 "$programs/endings.c" -o subject
graft instrument counts subject -o counting

# One after another, processes share a counter file, even if they are killed.
for _ in {1..10}; do
    ./counting return 3
    expect_status 137 ./counting kill 4
done >/dev/null 2>&1
expect_recorded graft.data work=70 main=20
expect_equal "$(counter_files graft.data)" 1

# A living process keeps its own.
./counting wait 100 >ready &
wait_for test -s ready
./counting return 1000
expect_recorded graft.data work=1170
expect_equal "$(counter_files graft.data)" 2

# All start at once, in a folder that does not exist yet.
printf 'all: %s\njob%%:\n\t@./counting return 200000\n' "$(echo job{1..60})" >Makefile
GRAFT_OUTPUT=parallel.data make -j4 >/dev/null
expect_recorded parallel.data work=12000000 main=60
expect_true "$(counter_files parallel.data) <= 8"
expect_equal "$(find parallel.data -type f ! -name '*.slot' | wc -l)" 2

# A process whose first thread has ended looks like a zombie, but keeps its counter file too.
cat >headless.c <<'END'
#include <pthread.h>
#include <unistd.h>
static void *stay(void *unused) { return pause() ? unused : 0; }
int main(int count, char **words)
{
    if (count > 1 && !pthread_create(&(pthread_t){0}, 0, stay, 0))
        pthread_exit(0);
}
END
gcc -O2 -pthread headless.c -o headless
graft instrument counts headless -o counting-headless
export GRAFT_OUTPUT=headless.data
./counting-headless stay &
wait_for grep -q '^State:.Z' /proc/$!/status
./counting-headless
expect_equal "$(counter_files headless.data)" 2
