#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

# The program finds libupper by its run path, and that finds liblower by its own.
mkdir -p lib/deeper
gcc -shared -fPIC -x c - -o lib/deeper/liblower.so.2 -Wl,-soname,liblower.so.2 <<<'int lower(void) { return 0; }'
gcc -shared -fPIC -x c - -o lib/libupper.so.1 -Wl,-soname,libupper.so.1,-rpath,\$ORIGIN/deeper -Llib/deeper \
    -l:liblower.so.2 <<<'int lower(void); int upper(void) { return lower(); }'
gcc -fno-builtin -x c - -o subject -Wl,-rpath,\$ORIGIN/lib -Llib -l:libupper.so.1 -lm <<<'
    int upper(void), getppid(void); double fdim(double, double);
    int main(void) { return upper() * getppid() * fdim(1, 2); }'

# expect_traced FUNCTIONS OPTION...: of five, each in another file; and no warning.
expect_traced() {
    expect_equal "$(fast_graft record calls --min-instructions 0 "${@:2}" -- ./subject 2>&1)" ""
    expect_equal "$(graft report --json | jq -r '[.functions[].name | ltrimstr("__") | sub("f(32x|64)$"; "") |
        select(IN("main", "upper", "lower", "getppid", "fdim"))] | sort | join(" ")')" "$1"
}

expect_traced 'lower main upper'
for name in libupper libupper.so libupper.so.1 lib/libupper.so.1; do
    expect_traced 'lower main' --internal-library-append $name
done
expect_traced main --internal-library-append libupper --internal-library-deps
expect_traced 'lower main' --internal-library-append libupper --internal-library-deps --internal-library-remove liblower
expect_traced 'lower main upper' --internal-library-deps
expect_traced 'fdim lower main upper' --internal-library-remove libm.so.6
expect_traced 'fdim lower main upper' --internal-module-include 'libm\.so'
expect_traced 'fdim lower main upper' --module-include 'libm\.so'
expect_traced 'getppid lower main upper' --internal-function-include '^getppid$'
expect_traced lower --module-restrict lower
expect_traced 'lower main' --module-exclude upper
expect_traced upper --in lib/libupper.so.1 --internal-library-append libupper

graft inspect lib/libupper.so.1 --internal-library-append libupper | has 'upper: is in an internal library'
