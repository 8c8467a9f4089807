#!/usr/bin/env bash
# A change of contents, path, privacy, options, debug file or Graft's build makes a new entry.
. "$(dirname "$0")/../lib/cache.sh"

expected=0
expect_new_entry() {
    "$@" >output
    expect_equal "$(count_entries)" $((++expected))
}

build_counter 7 -Wl,--build-id=0x0123456789abcdef
expect_new_entry graft record counts -- ./counter
mv counter old
build_counter 8 -Wl,--build-id=0x0123456789abcdef
touch -r old counter
expect_new_entry graft record counts -- ./counter
has '^8$' output
cp counter other
expect_new_entry graft record counts -- ./other
chmod 700 other
expect_new_entry graft record counts -- ./other
expect_new_entry graft record counts --exact -- ./counter
expect_new_entry graft record counts --function-exclude step -- ./counter
cp "$build/graft" rebuilt
printf 1 >>rebuilt
expect_new_entry ./rebuilt record counts -- ./counter
printf 2 >>rebuilt
expect_new_entry ./rebuilt record counts -- ./counter

build_counter 7 -g
objcopy --only-keep-debug counter counter.debug
objcopy --strip-all --add-gnu-debuglink=counter.debug counter
expect_new_entry graft record memory --in counter -o named -- ./counter
rm counter.debug
expect_new_entry graft record memory --in counter -o nameless -- ./counter
graft report named | has step
