#!/usr/bin/env bash
# __morestack resumes one byte behind its return address. gold takes out the check that would give that away.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >deep.c <<'END'
#include <stdio.h>
__attribute__((noipa)) static long descend(long depth)
{
    volatile char frame[100] = {1};
    return depth ? descend(depth - 1) + frame[0] : printf("bottom\n");
}
int main(int count, char **words) { printf("%ld\n", descend(words[1][0] == 'r' ? 20000 : 5)); }
END
for optimization in -O0 -O2; do
    gcc $optimization -fsplit-stack -fuse-ld=gold deep.c -o named
    objdump --disassemble=descend named | has '\sstc'
    expect_left_in_place named descend 'return address'
    strip -o subject named
    expect_rewrites_alike ./subject
done
