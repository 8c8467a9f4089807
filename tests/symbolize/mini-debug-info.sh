#!/usr/bin/env bash
# The symbols in .gnu_debugdata name a stripped file's functions, beside the exported ones.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O0 -rdynamic -x c - -o full <<<'static int quiet(int n) { return n + 1; } int main(void) { return quiet(-1); }'
objcopy --only-keep-debug full mini
objcopy --strip-all --keep-symbol=quiet mini
xz mini
objcopy --strip-all --add-section .gnu_debugdata=mini.xz full program
mapfile -t addresses < <(nm full | awk '$3 == "quiet" || $3 == "main" { print $1 }')
names() { graft symbolize -fe "$1" "${addresses[@]}" | grep -v : | xargs; }

expect_equal "$(names program)" 'main quiet'
fast_graft record calls --in program --function-restrict '^quiet$' -- ./program
expect_equal "$(fast_graft report --json | jq -r '.functions[].name')" quiet

head -c 100 mini.xz >cut.xz
objcopy --strip-all --add-section .gnu_debugdata=cut.xz full damaged
expect_equal "$(names damaged)" 'main ??'
