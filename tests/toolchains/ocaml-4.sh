#!/usr/bin/env bash
# labels: real long
# OCaml's collector looks up each return address in a table.
. "$(dirname "$0")/../lib/toolchain.sh"

cp "$tours/tour.ml" .
cp "$tours/parallel_4.ml" parallel.ml
/usr/bin/ocamlopt -g -I +threads unix.cmxa threads.cmxa parallel.ml tour.ml -o "$subjects/subject"
check_program 'OCaml 4'
