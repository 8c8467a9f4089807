#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

cp program pristine
ln program hard-link
ln -s program soft-link
ln -s . here
for output in program ./out/../program hard-link soft-link here/program; do
    expect_refusal "$output: is the input itself" graft optimize program -o "$output" --shuffle 1
    expect_refusal "$output: is the input itself" graft instrument counts soft-link -o "$output"
done

mkdir bin
cp program bin/installed
PATH=$PWD/bin:$PATH expect_refusal '.*is the input itself' graft optimize installed -o bin/installed -- installed
cmp pristine program
cmp pristine bin/installed
