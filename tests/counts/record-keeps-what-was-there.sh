#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

record() { graft record counts "${@:2}" -- ./subject return "$1"; }

gcc -O2 "$programs/endings.c" -o subject
record 1
record 20
record 300
expect_recorded graft.data work=300
expect_recorded graft.data.old work=20

record 4000 --append
record 50000 --append --exact -o graft.data/
expect_recorded graft.data work=54300
expect_recorded graft.data.old work=20
record 1 --append -o fresh
expect_recorded fresh work=1
mkdir empty
record 2 -o empty
expect_recorded empty work=2

mkdir papers && echo text >papers/thesis
echo text >letter
for place in papers letter; do
    expect_error 125 "$place: exists and is no recording" record 1 -o $place
    expect_error 125 "$place: exists and is no recording" record 1 -o $place --append
done
mv papers fresh.old
expect_error 125 'fresh.old: exists and is no recording' record 5 -o fresh
expect_equal "$(cat letter fresh.old/*)" $'text\ntext'
expect_recorded fresh work=1

# An instrumented program records wherever it is told to, but that does not make the folder Graft's to throw away.
mv fresh.old papers
graft instrument counts subject -o counting
GRAFT_OUTPUT=papers ./counting return 1
expect_error 125 'papers: holds thesis, which is no part of a recording' record 1 -o papers
expect_error 1 'papers: holds thesis' graft merge fresh -o papers
record 20 -o papers --append
expect_recorded papers work=21
mv papers fresh.old
expect_error 125 'fresh.old: holds thesis' record 1 -o fresh
expect_equal "$(cat fresh.old/thesis)" text
