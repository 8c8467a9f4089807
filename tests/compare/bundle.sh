#!/usr/bin/env bash
# shellcheck disable=SC2016
. "$(dirname "$0")/../lib/harness.sh"

# Each program says whether the file that it runs from is a rewrite.
cat >teller.c <<'END'
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words)
{
    char command[99];
    sprintf(command, "readelf -n /proc/%d/exe | grep -q Graft && echo rewritten || echo original", getpid());
    printf("%s %d ", words[0], VERSION);
    fflush(stdout);
    return system(command);
}
END
for name in first second; do gcc -O2 -DVERSION=1 -Wl,-rpath,/$name teller.c -o $name; done
graft optimize -o fast --in first --in second -- sh -c './first; ./second' >/dev/null

# sides_seen: which file each program had on each side.
sides_seen() {
    rm -f log
    graft compare fast --pairs 2 -- sh -c 'for name in first second; do echo $GRAFT_SIDE $(./$name) >>log; done; echo done' \
        2>err | has '^Same output\. fast is'
    sort -u log | awk '{ print $1 ":" $3 $4 }' | xargs
}

expect_equal "$(sides_seen)" 'new:1rewritten new:1rewritten old:1original old:1original'
expect_equal "$(<err)" ""
expect_status 3 graft compare fast -- sh -c './first; ./second' >out
has 'standard output differs between the two sides' out
expect_error 1 'fast: the command .* never ran any of its files' graft compare fast -- true

gcc -O2 -DVERSION=2 teller.c -o second
expect_equal "$(sides_seen)" 'new:1rewritten new:2original old:1original old:2original'
has 'warning: .*/second is stale' err
rm first
expect_status 1 graft compare fast -- ./second 2>err
has '/first is missing' err
has 'none of its files is current' err

expect_error 2 'both FILE and OTHER' graft compare second -- ./second
expect_error 1 '^graft: absent' graft compare absent -- ./second
