#!/usr/bin/env bash
# A file's state depends on its bytes alone, and asking again does not read it again.
. "$(dirname "$0")/../lib/bundles.sh"
export XDG_CACHE_HOME=$scratch/cache
mkdir "$XDG_CACHE_HOME"
set_up_bundle

expect_equal "$(states)" "current current"
strace -y -e trace=pread64 -o trace env XDG_CACHE_HOME="$app" "$build/graft" status bundle >/dev/null
not grep -E '(/app|libwork.so.1.0)>' trace
rm "$app"/graft-hashes-*
graft status bundle | has "^current +no +$library$"
touch "$program"
expect_equal "$(states)" "current current"

# The build ID, the size, the inode and the modification time all stay.
cp -p "$library" kept
printf X | dd of="$library" bs=1 seek=9 conv=notrunc status=none
touch -r kept "$library"
expect_equal "$(states)" "current stale"
expect_status 3 graft status bundle >/dev/null 2>advice
has 'graft refresh' advice
rm "$program"
expect_equal "$(states)" "missing stale"

# Copies of the bundle and of the originals have new inodes, so the first look must hash them.
reads_files() {
    strace -y -e trace=pread64 -o trace "$build/graft" status copy --root "$system" >/dev/null
    grep -qE '(/app|libwork[^>]*)>' trace
}
cp -a bundle copy
before=$(snapshot copy)
reads_files
wait_for eval '! reads_files'
expect_equal "$(snapshot copy)" "$before"

# A damaged cache costs time only.
head -c 100000 /dev/urandom >"$(echo "$XDG_CACHE_HOME"/graft-*)"
expect_equal "$(states --root "$system")" "current current"
