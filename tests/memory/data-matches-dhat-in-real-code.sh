#!/usr/bin/env bash
# labels: long real
# The bytes of each allocation site are those that valgrind's DHAT counts, in stb's PNG encoder, decoder and resizer.
. "$(dirname "$0")/../lib/data.sh"

cp -r /usr/include/stb . # Graft names no site after a system header
gcc -O2 -g -fno-optimize-sibling-calls -I. "$here/picture.c" "$here/plain_strings.c" -o picture -lm
valgrind -q --tool=dhat --dhat-out-file=dhat.json ./picture 256
by_data -- ./picture 256
expect_as_dhat '^(stb_|picture)' 9
by_data --in picture -- ./picture 256
expect_as_dhat '^(stb_|picture)' 9
