#!/usr/bin/env bash
. "$(dirname "$0")/../lib/refusals.sh"

size=$(stat -c %s program)
for length in 4 63 64 200 $((size / 2)) $((size - 1)); do
    head -c "$length" program >short
    expect_file_refused short 'is truncated'
done

llvm-objcopy --strip-sections program no-sections
head -c $(($(stat -c %s no-sections) - 1)) no-sections >short
expect_file_refused short 'is truncated'
