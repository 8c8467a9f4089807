#!/usr/bin/env bash
# Unwinders know a signal frame without an FDE by the bytes of its return stub, which therefore never change.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >restorer.c <<'END'
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>
void restore(void);
__asm__(".p2align 4; .fill 16, 1, 0x90; .type restore, @function; restore: mov $15, %rax; syscall; .size restore, 9");
static int frames;
static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *unused) { return frames++, _URC_NO_REASON; }
static void handle(int number) { _Unwind_Backtrace(count, NULL); __asm__ volatile(""); }
int main(void)
{
    enum { HAS_RESTORER = 0x04000000 };
    const long action[4] = {(long)handle, HAS_RESTORER, (long)restore};
    syscall(SYS_rt_sigaction, SIGUSR1, action, NULL, 8);
    raise(SIGUSR1);
    printf("%d\n", frames > 4);
}
END
gcc -O2 restorer.c -o subject
expect_rewrites_alike ./subject
has '^1$' expected
expect_left_in_place subject restore 'signal handler'
