#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

id=0123456789abcdef0123456789abcdef01234567
gcc -O2 "$programs/endings.c" -Wl,--build-id=0x$id -o subject
graft instrument counts subject -o counting
./counting return 1
od -An -v -tx1 graft.data/*.module | tr -d ' \n' | has $id

# Each file starts with its magic and a version, and a later version is refused, not misread.
for file in graft.data/*; do
    head -c 8 "$file" | has '^GRAFT(REC|MOD|SLT)$'
    [[ $file == *.module ]] && version=2 || version=1
    expect_equal $(($(od -An -tu4 -j8 -N4 "$file"))) "$version"
    rm -rf later && cp -r graft.data later
    printf '\x63' | dd of="later/${file#*/}" bs=1 seek=8 conv=notrunc status=none
    expect_error 1 "later/${file#*/}: .*version" graft report later
done

# Nor does a program add to it.
cp -r graft.data unknown
printf '\x63' | dd of=unknown/recording bs=1 seek=8 conv=notrunc status=none
cksum unknown/* >before
GRAFT_OUTPUT=unknown ./counting return 1 2>&1 | has 'another kind or version; the program runs on'
cksum unknown/* | diff before -

# The recording needs neither file.
rm subject counting
expect_equal "$(figure graft.data work calls)" 1
