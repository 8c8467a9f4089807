#!/usr/bin/env bash
# One file of a process has no room for its description. The trace of the other stays readable, though control returns
# from that into the first with no gate between.
. "$(dirname "$0")/../lib/tracing.sh"

cat >caller.c <<'END'
#include <stdio.h>
#include <sys/resource.h>
unsigned late_work(unsigned rounds, void (*call_back)(void));
static volatile unsigned total;
static void work(void) { total++; }
int main(void)
{
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){64, limit.rlim_max});
    late_work(1, work);
    setrlimit(RLIMIT_FSIZE, &limit);
    printf("%u\n", late_work(99999, work));
}
END
gcc -O2 -shared -fPIC "$here/late_library.c" -o liblate.so
gcc -O2 caller.c -L. -llate -Wl,-rpath,"$PWD" -o caller
selection=(--in caller --in liblate.so --function-restrict '^(main|work|late_work)$')
graft record memory "${selection[@]}" -- ./caller 2>&1 | has 'no space left; the program runs on'
expect_equal "$(find graft.data -name '*.module' | wc -l)" 1
expect_equal "$(total graft.data .lost) $(figure graft.data work stores)" "1 100000"

# If the library cannot take its probes out either, what they log is passed over and counted.
graft record memory "${selection[@]}" -- strace -o refused -e trace=mremap -e inject=mremap:error=EPERM ./caller 2>&1 | cat
has INJECTED refused
expect_equal "$(figure graft.data work stores)" 100000
expect_true "$(total graft.data .lost) > 100000"
