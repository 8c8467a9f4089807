#!/usr/bin/env bash
# A stack that reaches a file's entry point is whole, even if that code has no unwind information, as in the loader.
. "$(dirname "$0")/../lib/sampling.sh"

recorder_build=graft
echo '__attribute__((constructor)) static void early(void) { for (volatile int i = 0; i < 100000000; i++); }' |
    gcc -O2 -shared -fPIC -x c - -o libearly.so
echo 'int main(void) { return 0; }' | gcc -x c - -x none -o loads -Wl,--no-as-needed "$PWD/libearly.so"
record env -- ./loads
expect_true "$(samples ';early[ ;]') > 0"
expect_equal "$(samples '^\[cut stack\].*;early[ ;]')" 0

gcc -O2 -static -nostdlib -x c - -o bare <<'C'
void work(void) { for (volatile int i = 0; i < 100000000; i++); }
__asm__(".text; .globl _start; _start: call work; mov $60, %eax; xor %edi, %edi; syscall");
C
record env -- ./bare
expect_true "$(samples ';work[ ;]') > 0"
expect_equal "$(samples '^\[cut stack\].*;work[ ;]')" 0
