#!/usr/bin/env bash
# labels: long real
# Follows the recipe for a compiler. The object must be the same, and come from the optimized cc1.
. "$(dirname "$0")/../lib/recipes.sh"

printf '#define STB_IMAGE_IMPLEMENTATION\n#include <stb/stb_image.h>\n' >image.c
printf 'CFLAGS = -O1\nimage.o:\n' >Makefile
make -s CC=gcc
mv image.o expected.o

follow_recipe "A compiler"
cmp image.o expected.o
cc1=$(realpath "$(gcc -print-prog-name=cc1)")
has "$cc1" out
fast_graft run fast -- cmp "$cc1" "fast/root$cc1"
