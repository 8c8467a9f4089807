#!/usr/bin/env bash
# labels: real long
# GHC puts a table before each piece of Haskell code. Its runtime is C, linked in or shared.
. "$(dirname "$0")/../lib/toolchain.sh"

flags=(-v0 -O -threaded '-with-rtsopts=-N2 -T -A256k' "$tours/tour.hs" -o "$subjects/subject")
ghc "${flags[@]}" -outputdir static
check_program GHC
ghc "${flags[@]}" -outputdir dynamic -dynamic
check_program 'GHC, shared' libHSrts
