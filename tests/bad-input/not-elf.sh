#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

printf '#!/bin/sh\necho hello\n' >script
expect_file_refused script 'is a script.*name the interpreter'
expect_file_refused program.c 'is not an ELF file'
touch empty
expect_file_refused empty 'is not an ELF file'

mkdir folder
expect_file_refused ./folder 'is a folder'
mkfifo pipe
expect_file_refused pipe 'is no regular file'
expect_file_refused missing 'no such file'
expect_refusal 'two.*lines: no such file' graft inspect $'two\nlines'
