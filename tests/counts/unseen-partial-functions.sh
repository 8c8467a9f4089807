#!/usr/bin/env bash
# A function with no room for a patch may run and count nothing. It gets no row, so the report says that there is one.
. "$(dirname "$0")/../lib/harness.sh"

cat >subject.c <<'END'
void cramped(void), neighbour(void);
__asm__(".text; .p2align 4\n"
        ".type cramped, @function; cramped: .cfi_startproc; ret; .cfi_endproc; .size cramped, 1\n"
        ".type neighbour, @function; neighbour: .cfi_startproc; mov $1, %eax; ret; .cfi_endproc; .size neighbour, 6");
void (*volatile pointers[])(void) = {cramped, neighbour};

int main(int count, char **words)
{
    pointers[0]();
    if (count > 1)
        cramped();
    return !words;
}
END
gcc -O2 subject.c -o subject
graft instrument counts subject -o counted --json | jq .functions_partial | has '^1$'

GRAFT_OUTPUT=unseen ./counted
graft report unseen | has '^1 partial function with no counts may have run unseen$'
expect_equal "$(graft report unseen --json | jq -c '[.unseen_partial, (.functions | any(.partial))]')" '[1,false]'

GRAFT_OUTPUT=seen ./counted directly
expect_equal "$(graft report seen --json | jq -c '[.unseen_partial, (.functions | any(.partial))]')" '[0,true]'
not grep unseen <(graft report seen)
