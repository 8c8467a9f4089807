#!/usr/bin/env bash
# A program that forbids itself to write files, as sandboxes do, gets no SIGXFSZ from its recording.
. "$(dirname "$0")/../lib/tracing.sh"

echo 'int late(int number) { return (number + 1) * 12345; }' >late.c
cat >sandboxed.c <<'END'
#include <sys/resource.h>
int late(int number);
__attribute__((noipa)) int inside(void) { return late(-1); }
int main(int count, char **words) { return (count > 1 && setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0})) || inside(); }
END
mkdir plain traced
gcc -O2 -shared -fPIC -nostartfiles late.c -o plain/liblate.so
gcc -O2 sandboxed.c -L plain -llate -o subject

# A first native stack makes a note of the files that it passes.
graft instrument calls subject -o stacks --min-instructions 0 --stacks '^inside$' >/dev/null
LD_LIBRARY_PATH=plain ./stacks limited
expect_counts main=1 inside=1

# So does a library that first runs under the limit. The run before has left its description in the folder.
graft instrument calls plain/liblate.so -o traced/liblate.so --min-instructions 0 >/dev/null
LD_LIBRARY_PATH=traced ./stacks
LD_LIBRARY_PATH=traced ./stacks limited 2>&1 | has 'no space left; the program runs on'
report_holds 'calls_of("late") == 1 and .lost == 1'
