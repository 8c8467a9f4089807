#!/usr/bin/env bash
# A personality routine that Graft does not know gets one table for each function, with forward offsets.
. "$(dirname "$0")/../lib/rewrites.sh"

cat >strict.cc <<'END'
#include <cstdio>
#include <set>
#include <unwind.h>
static std::set<void *> tables;
extern "C" _Unwind_Reason_Code __real___gxx_personality_v0(int, _Unwind_Action, unsigned long, _Unwind_Exception *, _Unwind_Context *);
extern "C" _Unwind_Reason_Code __wrap___gxx_personality_v0(int version, _Unwind_Action action, unsigned long kind,
                                                           _Unwind_Exception *exception, _Unwind_Context *context)
{
    tables.insert(_Unwind_GetLanguageSpecificData(context));
    return __real___gxx_personality_v0(version, action, kind, exception, context);
}
__attribute__((noipa)) void fail_at(int n, int wanted) { if (n == wanted) throw n; }
__attribute__((noipa)) int attempt(int n)
{
    try {
        fail_at(n, 1);
        if (n > 1)
            fail_at(n, 2), fail_at(n, 3);
    } catch (int caught) {
        return caught;
    }
    return 0;
}
int main(int, char **words)
{
    int sum = attempt(1) + (words[1][0] == 'r' ? attempt(2) + attempt(3) : 0);
    std::printf("%d from %zu table\n", sum, tables.size());
}
END
g++ -O2 -fno-reorder-blocks-and-partition strict.cc -Wl,--wrap=__gxx_personality_v0 -o subject
expect_rewrites_alike ./subject
has '^6 from 1 table$' expected
nm optimized | has ' _Z7attempti$'
nm optimized shuffled | not grep -F _Z7attempti.

# The usual routine accepts parts.
g++ -O2 -fno-reorder-blocks-and-partition strict.cc -Wl,--defsym=__real___gxx_personality_v0=main -o subject
graft optimize subject -o optimized -- ./subject train >/dev/null
nm optimized | has '_Z7attempti\.cold'
