#!/usr/bin/env bash
# A program writes its title over all its arguments and variables, Graft's among them, and then loads a library.
. "$(dirname "$0")/../lib/harness.sh"

cat >titled.c <<'END'
#include <dlfcn.h>
#include <string.h>
extern char **environ;
static void nothing(void) {}
int main(int count, char **words)
{
    char *end = words[count - 1];
    for (char **variable = environ; *variable; variable++) {
        end = strchr(*variable, '\0');
        *variable = strdup(*variable);
    }
    memset(words[0], 0, end - words[0]);
    unsigned (*work)(unsigned, void (*)(void)) = dlsym(dlopen("./liblate.so", RTLD_NOW), "late_work");
    work(1, nothing);
    return 0;
}
END
gcc -O2 -shared -fPIC "$here/late_library.c" -o liblate.so
gcc -O2 titled.c -o titled
./titled
for kind in counts calls; do
    graft record $kind -- ./titled
    expect_equal "$(figure graft.data late_work calls)" 1
done
