#!/usr/bin/env bash
# Checks the claims of docs/security.md that no other test does.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >guarded.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static volatile size_t length = 8;
static char source[64], fortified[16];
__attribute__((noinline)) int fill(void)
{
    char buffer[16];
    for (size_t i = 0; i < length; i++)
        ((volatile char *)buffer)[i] = 1;
    return buffer[0];
}
__attribute__((noinline)) int copy(void) { return !!memcpy(fortified, source, length) + fortified[1]; }
int (*volatile step)(void) = fill;
int main(int count, char **words)
{
    int sum = 0;
    for (int i = 0; i < 2000; i++)
        sum += step() + copy();
    length = count > 2 ? 48 : 8;
    printf("%d\n", sum + (words[1][0] == 'c' ? copy() : fill()));
}
END

markings() {
    readelf -hW "$1" | grep Type:
    readelf -dW "$1" | grep -E 'FLAGS|BIND_NOW|TEXTREL|NEEDED|RPATH|RUNPATH'
    readelf -lW "$1" | awk '$1 ~ /^GNU_(STACK|RELRO)$/ { $2 = ""; print }'
    readelf -nW "$1" | grep -o 'x86 feature: .*' || true
    readelf --dyn-syms -W "$1" | awk '{ print $2, $8 }'
}

permissions() { readelf -lW "$1" | awk '$1 == "LOAD" { print $7 ($8 ~ /^0x/ ? "" : $8) }' | xargs; }

gcc -O2 -pie -fpie -fstack-protector-strong -D_FORTIFY_SOURCE=2 -fcf-protection=full \
    -Wl,-z,relro,-z,now,-z,ibt,-z,shstk guarded.c -o subject
for marking in 'Type: +DYN' BIND_NOW GNU_RELRO 'GNU_STACK .* RW ' 'IBT, SHSTK'; do
    markings subject | has "$marking"
done
expect_rewrites_alike ./subject
for file in subject optimized shuffled counted traced; do
    diff <(markings subject) <(markings $file)
    export GRAFT_OUTPUT=$file.data
    expect_status 134 ./$file fill too-much 2>message
    has 'stack smashing detected' message
    expect_status 134 ./$file copy too-much 2>message
    has 'buffer overflow detected' message
    objdump -d -j .text --disassemble=fill $file | grep -A1 '<fill>:' | has endbr64
done

# The old segments keep their permissions, so the old code stays executable, and all but its patches is as it was.
expect_equal "$(permissions optimized)" "$(permissions subject) RE R"
expect_equal "$(permissions counted)" "$(permissions subject) RW RE R"
for file in subject optimized; do objcopy -O binary -j .text $file $file.text; done
expect_status 1 cmp -l subject.text optimized.text >changes
expect_true "$(wc -l <changes) <= 7 * $(graft inspect subject --json | jq '.functions | length')"
not grep syscall < <(objdump -d -j .graft.text optimized)

# Huge pages take some start-up code, which makes no memory both writable and executable.
graft optimize subject -o huge --huge-pages -- ./subject train >/dev/null
diff <(markings subject) <(markings huge)
strace -o system-calls -e inject=madvise:error=EINVAL:when=1 ./huge run >/dev/null
has MADV_HUGEPAGE system-calls
not grep 'PROT_WRITE|PROT_EXEC' system-calls

# With retpolines, the copies get no indirect branch. The C library's start-up code has some of its own.
own_copies() { objdump -d -j .graft.text "$1" | awk '/^[0-9a-f]+ </ { is_own = /<(main|fill|copy)[.>]/ } is_own'; }
for compiler in 'gcc -mindirect-branch=thunk -mfunction-return=thunk -fcf-protection=none -fno-plt' \
    'clang -mretpoline -fuse-ld=lld -Wl,-z,retpolineplt'; do
    $compiler -O2 guarded.c -o subject
    expect_rewrites_alike ./subject
    for file in optimized shuffled; do
        own_copies $file | has 'call .*(indirect_thunk|retpoline)'
        not grep -E '(call|jmp) +\*' < <(own_copies $file)
    done
done
