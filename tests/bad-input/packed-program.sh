#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

# Debian 12 has no UPX, so this builds its layout: no sections, a stub that unpacks, and the packer's mark right
# behind the program headers.
cat >packed.s <<'END'
file:   .ascii "\177ELF\2\1\1"
        .balign 16, 0
        .short 2, 62                            # a program, for x86-64
        .long 1
        .quad 0x400000 + stub - file, 64, 0     # the entry, program headers, no section headers
        .long 0
        .short 64, 56, 1, 0, 0, 0
        .long 1, 5                              # one segment, to read and execute
        .quad 0, 0x400000, 0x400000, end - file, end - file, 4096
        .long 0
        .ascii "UPX!"
        .skip 100, 0x5a
stub:   mov $60, %eax
        xor %edi, %edi
        syscall
end:
END
gcc -c packed.s
objcopy -O binary --only-section .text packed.o packed
chmod +x packed
./packed
expect_file_refused packed 'is packed.*upx -d'

# A self-extracting program finds its payload by its place in the file.
cat program program.c >with-payload
expect_file_refused with-payload 'has data appended'
llvm-objcopy --strip-sections program bare
cat bare program.c >with-payload
expect_file_refused with-payload 'has data appended'

# Sections that the header no longer points to are no payload.
changed_copy program disowned 40 '\0\0\0\0\0\0\0\0'
graft optimize disowned -o shuffled --shuffle 1
./shuffled
