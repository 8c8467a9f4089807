#!/usr/bin/env bash
# Alone, --imports traces only the calls of programs into libraries. With a selection it traces functions too, and
# counts each call once. Rules on names narrow the imports.
. "$(dirname "$0")/../lib/tracing.sh"

gcc -O2 -shared -fPIC "$here/imported.c" -o libimported.so
gcc -O2 -D_GNU_SOURCE "$here/importer.c" ./libimported.so -o subject
record() {
    graft record calls --imports "$@" -- ./subject >/dev/null 2>warnings
    not grep . warnings
}

record
expect_counts many=3 backtrace=0 main=0
record --in ./libimported.so
expect_counts many=0 backtrace=1

record --min-instructions 0
expect_paths 'many|by_tail_call|stack_depth' <<'PATHS'
main;many 3
main;stack_depth 1
main;stack_depth;backtrace 1
main;tiny;by_tail_call 3
PATHS
report_holds '[.functions[] | select(.name == "many")] | length == 1'

record --function-restrict '^(getppid|tiny)$'
expect_counts getppid=1 tiny=3 printf=0 main=0
record --function-restrict '^tiny$'
expect_counts many=3 tiny=3 printf=4 main=0
record --function-restrict '@plt$' --function-exclude '^printf$'
expect_counts many=3 printf=0 main=0 tiny=0

record --stacks '^getppid$'
graft view | grep -A1 'getppid {' | has deeper

# A pattern that needs a library's own code says so, unless it names an import. One for the C library hints at imports.
record --within '^many$' --values auto --values '^many\>(int)=int'
gcc -O2 -shared -fPIC -xc - -o libspare.so <<<'int spare(void) { return 0; }'
gcc -xc - -xnone -Wl,--no-as-needed ./libspare.so -o spare <<<'int main(void) { return 0; }'
graft record calls --imports --within '^spare$' -- ./spare 2>&1 |
    has 'overruled for spare in libspare.so: .*--module-restrict'
graft record calls --values '^getppid()=int' -- ./subject 2>&1 | has 'overruled for getppid .* add --imports'

gcc -static -xc - -o static <<<'int main(void) { return 0; }'
graft record calls --imports -- ./static 2>&1 | has 'linked statically'
expect_status 2 graft record counts --imports -- ./subject
