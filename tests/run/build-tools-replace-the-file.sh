#!/usr/bin/env bash
# A build tool may link, copy and remake a file that has a stand-in, in training and under `graft run`.
. "$(dirname "$0")/../lib/running.sh"

mkdir -p project/deps
cd project
build_witness deps/witness-1
ln deps/witness-1 witness
printf '%s\n' 'check:; @rm witness && ln deps/witness-1 witness && install witness copy && ./witness' \
    "again:; @gcc -O1 -D_GNU_SOURCE $tests/run/witness.c -o witness && ./witness" >Makefile

make_bundle fast witness -- make check
cmp witness copy
expect_quietly "optimized $PWD/witness" ../graft run fast -- make -s check
expect_quietly "stock $PWD/witness" ../graft run fast -- make -s again

# The loader cannot reach a static program. Mounts cover both its names, so they still lead to one file.
build_witness deps/static-1 -static -DSTATIC
ln deps/static-1 static
relink='test static -ef deps/static-1 || ln -f deps/static-1 static && deps/static-1'
make_bundle static-fast static -- sh -c "$relink"
if unshare --map-root-user --mount true; then
    expect_quietly "optimized $PWD/deps/static-1" ../graft run static-fast -- sh -c "$relink"
fi
