#!/usr/bin/env bash
# Go's runtime looks up its PCs in its own table, so no copy of its code could run.
. "$(dirname "$0")/../lib/harness.sh"

cp "$(command -v fzf)" whole
readelf -SW whole | has '\.gopclntab'
llvm-objcopy --strip-sections whole bare
readelf -SW bare | has 'no sections'

for file in whole bare; do
    expect_error 1 "$file: is a Go program" graft optimize $file -o out --shuffle 1
    expect_error 1 "$file: is a Go program" graft optimize $file -o out -- ./$file --version
    expect_error 1 "$file: is a Go program" graft instrument counts $file -o out
    expect_error 125 "$file: is a Go program" graft record counts -- ./$file --version
done
[[ ! -e out && ! -e graft.data ]] || fail "a refusal wrote something"
