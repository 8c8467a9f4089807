#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/harness.sh"

cat >server.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void)
{
    printf("process %d has rate 7\n", getpid());
    fflush(stdout);
    FILE *answer = fopen("answer", "w");
    fprintf(answer, "rate %d\n", RATE);
    fclose(answer);
    fclose(fopen(getenv("GRAFT_SIDE"), "w"));
    pause();
}
END
gcc -DRATE=100 server.c -o server
gcc -DRATE=250 server.c -o faster
serve() { graft compare server "$@" --pairs 2 --prepare 'rm -f old new' --ready 'test -e "$GRAFT_SIDE"' -- ./server; }

# The output and the metric are the load's, not the server's.
serve server --load 'cat answer' 2>err | has '^Same output'
expect_equal "$(<err)" ""
serve faster --load 'cat answer "$GRAFT_SIDE"' --metric 'rate ([0-9]+)' --json | jq -e '(.speedup - 2.5 | fabs) < 1e-9'
expect_status 3 serve faster --load 'cat answer' >out
has "the load's standard output differs" out
expect_status 3 serve faster --load 'grep 100 answer' --ignore-output >out
has "the load's exit status \(0 and 1\)" out

expect_error 1 'the load failed with status 1: cat: absent' serve faster --load 'cat absent'
expect_error 2 'ready.*--load' serve faster
