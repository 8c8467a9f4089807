# shellcheck shell=bash
# Helpers for tests of how Graft's work grows with its input. They count instructions, which no other load changes.
. "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

# work_of ARGUMENT...: prints how many instructions Graft runs with these arguments.
work_of() {
    valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file=work.out --log-file=work.log \
        "$build/graft" "$@" >&2
    awk '$1 == "summary:" { print $2 }' work.out
}

# build_main NAME: builds a program from the body of `main`, which is assembly on standard input.
build_main() {
    {
        printf '.text\n.globl main\n.type main, @function\nmain: .cfi_startproc\n'
        cat
        printf '.cfi_endproc\n.section .note.GNU-stack, "", @progbits\n'
    } | gcc -x assembler - -o "$1"
}
