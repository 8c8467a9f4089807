#!/usr/bin/env bash
# The example's Makefile optimizes after linking, and again just when something changed.
. "$(dirname "$0")/../lib/installing.sh"

install_build
cp -r "$prefix/share/doc/graft/examples" "the source"
cd "the source/make"
make | has '^Wrote tally'
is_rewritten tally
expect_equal "$(./tally ../training.txt)" '15 words, 2 numbers, 2 lines'
make --question

echo more >>../training.txt
make >log
has '^Wrote tally' log
not grep -F words.c log

sed -i 's/%zu lines/%zu rows/' ../tally.c
make | has '^Wrote tally'
expect_equal "$(./tally ../training.txt)" '16 words, 2 numbers, 3 rows'
make --question
