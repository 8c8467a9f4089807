#!/usr/bin/env bash
# An entry that is damaged, or that others can write, is made anew. A folder that cannot be trusted is left alone.
. "$(dirname "$0")/../lib/cache.sh"

record() {
    expect_equal "$(graft record counts -- ./counter 2>&1)" 7
}

build_counter 7
record
entry=$(echo "$cache"/*)
cp "$entry" sound
for size in 0 20 48 5000; do
    truncate -s $size "$entry"
    record
    cmp sound "$entry"
done
printf x | dd of="$entry" bs=1 seek=4200 conv=notrunc status=none
record
cmp sound "$entry"
chmod 666 "$entry"
record
expect_equal "$(stat -c %a "$entry")" 600

rm "$entry"
chmod 777 "$cache"
record
chmod 700 "$cache"
GRAFT_CACHE_MIB=0 record
XDG_CACHE_HOME=$PWD/sound/below record
expect_equal "$(count_entries)" 0

if [[ $EUID == 0 ]]; then # as under sudo with a kept HOME
    install -d -o nobody home
    HOME=$PWD/home XDG_CACHE_HOME='' record
    expect_equal "$(ls -A home)" ''
fi
