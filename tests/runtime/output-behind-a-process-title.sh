#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

# It moves its environment to the heap and writes over the old one, as servers do to show a title in `ps`.
cat >titled.c <<'END'
#include <stdlib.h>
#include <string.h>
extern char **environ;
unsigned late_work(unsigned rounds, void (*call_back)(void));
static void nothing(void) {}
int main(int count, char **words)
{
    char **moved = calloc(1000, sizeof *moved);
    for (int i = 0; environ[i] && i < 999; i++) {
        moved[i] = strdup(environ[i]);
        memset(environ[i], ' ', strlen(moved[i]));
    }
    environ = moved;
    late_work(1, nothing);
    return count > 1 ? system(words[1]) : 0;
}
END
for compiler in gcc musl-gcc; do
    $compiler -O2 -shared -fPIC "$here/late_library.c" -o original.so
    graft instrument counts original.so -o liblate.so --function-restrict late_work >/dev/null
    $compiler -O2 titled.c -L. -llate -Wl,-rpath,"$PWD" -o titled
    # shellcheck disable=SC2016
    GRAFT_OUTPUT=$compiler.data ./titled '! grep -q GRAFT_OUTPUT /proc/$PPID/environ'
    expect_equal "$(figure $compiler.data late_work calls)" 1
    not test -e graft.data
done
