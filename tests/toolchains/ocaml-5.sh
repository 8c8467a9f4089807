#!/usr/bin/env bash
# labels: real long
# OCaml 5 also runs its code on small stacks, which it moves when they grow.
. "$(dirname "$0")/../lib/toolchain.sh"

need_tools ocaml-5
cp "$tours/tour.ml" .
cp "$tours/parallel_5.ml" parallel.ml
PATH=$tools/ocaml-5/bin:$PATH OCAMLLIB=$tools/ocaml-5/lib/ocaml ocamlopt -g parallel.ml tour.ml -o "$subjects/subject"
check_program 'OCaml 5'
