#!/usr/bin/env bash
# CPU time, memory and page faults are those of the command and its children.
. "$(dirname "$0")/../lib/harness.sh"

cat >touch.c <<'END'
#include <string.h>
#include <sys/mman.h>
int main(void)
{
    char *bytes = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(bytes, SIZE, MADV_NOHUGEPAGE);
    memset(bytes, 1, SIZE);
}
END
gcc -DSIZE='(128 << 20)' touch.c -o large
gcc -DSIZE=4096 touch.c -o small
fast_graft compare large small --pairs 2 --ignore-output --json -- sh -c './large; true' | jq -e '
    .cpu_speedup > 1 and .cpu_seconds > .other_cpu_seconds and .peak_bytes > 128e6 and .other_peak_bytes < 30e6 and
    .page_faults > 32768 and .other_page_faults < 3000'
graft compare large small --pairs 1 --ignore-output -- ./large | has '^By CPU time it is [0-9.]+ times as fast'
