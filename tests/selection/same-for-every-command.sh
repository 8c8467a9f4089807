#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/selection.sh"

recorded() { fast_graft report --json | jq -r '.functions[].name' | short_names; }

# check_commands OPTION...: only `calls` has a default size, so that is given.
check_commands() {
    local options=(--min-instructions 3 "$@") expected kind
    expected=$(fast_graft inspect subject --json "${options[@]}" | jq -r '.functions[] | select(.selected).name' |
        short_names)
    [[ $expected != "${unselective-}" ]] || fail "$* changes nothing"
    unselective=${unselective-$expected}
    for kind in calls counts; do
        rm -rf graft.data
        fast_graft instrument $kind subject -o instrumented "${options[@]}" >/dev/null
        ./instrumented
        expect_equal "$(recorded)" "$expected"
        fast_graft record $kind "${options[@]}" -- ./subject
        expect_equal "$(recorded)" "$expected"
    done
    fast_graft optimize subject -o optimized --shuffle 1 "${options[@]}" >/dev/null
    expect_equal "$(objdump -t optimized | grep -F .graft.text | short_names)" "$expected"
    ./optimized
}

gcc -shared -fPIC elsewhere.c -o libelsewhere.so
check_commands
check_commands --function-include tiny
check_commands --function-exclude weak
check_commands --function-restrict 'weak|local'
check_commands --module-include choices
check_commands --module-exclude elsewhere
check_commands --module-restrict elsewhere
check_commands --caller-include getppid --min-instructions 13
check_commands --linkage weak
check_commands --visibility protected
check_commands --instruction-exclude lfence
check_commands --min-instructions 14
check_commands --internal-library-append ./libelsewhere.so
check_commands --internal-library-append ./libelsewhere.so --internal-function-include elsewhere --linkage weak
check_commands --internal-library-append ./libelsewhere.so --internal-module-include subject --min-instructions 13
