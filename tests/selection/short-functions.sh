#!/usr/bin/env bash
# A short function is too small to trace only if it cannot take long.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 -x c - -o subject <<<'#include <unistd.h>
volatile int count;
void (*volatile hook)(void);
void short_adds(void) { count++; }
void short_branches(int n) { if (n) count++; }
void short_calls(void) { sync(); count++; }
void short_calls_pointer(void) { hook(); count++; }
void short_jumps(void) { sync(); }
void short_jumps_to_pointer(void) { hook(); }
void short_enters_kernel(void) { __asm__ volatile("syscall" ::: "rcx", "r11"); }
int main(void) { return 0; }'

graft inspect subject --json | jq -r '.functions[] | select(.name | startswith("short_")) | "\(.selected) \(.name)"' >rows
expect_equal "$(grep -c true rows) $(grep false rows | sort | paste -s -d ' ')" '5 false short_adds false short_branches'
