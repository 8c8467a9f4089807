#!/usr/bin/env bash
# Before Linux 6.7, only the end of an interpreter may be zeroed memory, and the kernel writes to the rest of the page
# in which the file's bytes end. Newer kernels load any layout, so this test reads the headers.
. "$(dirname "$0")/../lib/layout.sh"

expect_loadable() {
    local address file_size size flags
    while read -r _ address file_size size flags; do
        expect_equal $((file_size)) $((size))
    done < <(loads "$1" | head -n -1)
    read -r _ address file_size size flags < <(loads "$1" | tail -n 1)
    [[ $flags == *W* ]] || expect_equal $(((address + size) % 4096)) 0
}

# check_interpreter FILE: ./program names ./interpreter.
check_interpreter() {
    local rewrite tool
    read -r _ _ file_size size _ < <(loads "$1" | tail -n 1)
    expect_true "$((size)) > $((file_size))"
    for rewrite in 'optimize --shuffle 1' 'instrument counts'; do
        # shellcheck disable=SC2086
        fast_graft $rewrite "$1" -o rewritten >/dev/null
        expect_equal "$(comm -13 <(lint_findings "$1") <(lint_findings rewritten))" ""
        for tool in true strip eu-strip llvm-strip; do
            cp rewritten interpreter
            expect_equal "$($tool interpreter 2>&1)" ""
            expect_loadable interpreter
            rm -rf counts
            GRAFT_OUTPUT=$PWD/counts ./program
        done
    done
    fast_graft report counts --json | jq -e '.functions | length > 0' >/dev/null
}

echo 'int main(void) { return 0; }' >program.c
gcc program.c -Wl,--dynamic-linker="$PWD/interpreter" -o program
check_interpreter /lib64/ld-linux-x86-64.so.2

for kind in -shared -static-pie; do
    gcc -O2 -fPIE $kind -nostdlib -Wl,-e,start "$here/bare_start.c" -o own
    check_interpreter own
done

musl-gcc program.c -Wl,--dynamic-linker="$PWD/interpreter" -o program
check_interpreter /lib/ld-musl-x86_64.so.1
