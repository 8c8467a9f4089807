#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

# Each of the marks that Go's linker leaves is enough, since versions differ and tools strip some.
expect_mark_refused() {
    gcc program.c -Wa,--noexecstack -x assembler - -o marked <<<"$1"
    ./marked
    expect_file_refused marked 'is a Go program'
}

expect_mark_refused '.section .gopclntab, "a"; .long 0xfffffff1'
expect_mark_refused '.section .note.go.buildid, "a", @note; .balign 4; .long 4, 4, 4; .ascii "Go\0\0abcd"'
expect_mark_refused '.section .go.buildinfo, "aw"; .balign 16; .ascii "\377 Go buildinf:"; .skip 18'
llvm-objcopy --strip-sections marked no-sections
expect_file_refused no-sections 'is a Go program'

# A tool that only looks for the mark is no Go program.
cat >mark.c <<<'const char mark[32] = "\xff Go buildinf:";'
gcc program.c mark.c -o inspector
graft optimize inspector -o shuffled --shuffle 1
./shuffled
