#!/usr/bin/env bash
# lld lists one FDE for each address, so .eh_frame has more records than its index. The last must survive too.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >thrower.cc <<'END'
#include <cstdio>
int last(char);
int empty_one() { __builtin_unreachable(); }
int empty_two() { __builtin_unreachable(); }
int hidden_by_them(int n) { return -n; }
int main(int, char **words)
{
    try {
        return last(words[1][0]);
    } catch (char letter) {
        std::printf("%c\n", letter);
    }
}
__attribute__((noinline)) int last(char letter) { return letter == 'r' ? throw letter : 0; }
END
clang++ -O2 -fuse-ld=lld thrower.cc -o named
listed=$(llvm-readobj --unwind named | awk '/fde_count/ && !seen++ { print $2 }')
expect_true "$((listed)) < $(readelf --debug-dump=frames named | grep -c ' FDE ')"
llvm-strip -o subject named
expect_rewrites_alike ./subject
llvm-strip --strip-sections -o subject named
expect_rewrites_alike ./subject
