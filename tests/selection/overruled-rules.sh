#!/usr/bin/env bash
# A pattern that another rule overrules is warned of, with a remedy that works, also for files that are never loaded.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O1 -g -shared -fPIC -x c - -o libtool.so <<<'#line 1 "tool.c"
int churn(int n) { volatile int sum = 0; while (n--) sum += n; return sum; }'
gcc -O1 -x c - -o app -L. -ltool -Wl,-rpath,"$PWD" <<<'#include <unistd.h>
int churn(int); int main(void) { return churn(3) + getppid() < 0; }'

traced() {
    fast_graft record calls "$@" -- ./app 2>warnings
    fast_graft report --json | jq -r '[.functions[].name | select(test("^(main|churn|getppid)$"))] | sort | join(" ")'
}

for _ in 'new' 'from the cache'; do
    expect_equal "$(traced --function-restrict '^(main|getppid)$')" main
    has "^graft: .*--function-restrict .* overruled for getppid in libc.so.6: .*--internal-function-include" warnings
    expect_equal "$(traced --function-exclude chur --stacks hurn)" main
    has "--stacks 'hurn' is overruled for churn in libtool.so: matches --function-exclude" warnings
done
expect_equal "$(traced --module-restrict '/app$' --function-include churn)" main
has 'overruled for churn in libtool.so: does not match --module-restrict; add' warnings
expect_equal "$(traced --module-restrict '/app$' --module-restrict libtool --function-include churn)" 'churn main'
expect_equal "$(<warnings)" ""

# That a broad pattern also fits some functions of libc is no news.
expect_equal "$(traced --function-restrict 'ain|hurn|ppid')" 'churn main'
expect_equal "$(<warnings)" ""

# An internal library is admitted by the name of a source file, as `inspect` says that it is.
expect_equal "$(traced --internal-library-append libtool)" main
expect_equal "$(traced --internal-library-append libtool --internal-module-include '^tool\.c$')" 'churn main'
expect_equal "$(<warnings)" ""
