#!/usr/bin/env bash
# A saved profile that is cut short, changed, or from a newer Graft gets one clear error.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 "$here/releases.c" -o app
graft optimize app -o fast --save-profile saved -- ./app 100 >/dev/null
size=$(stat -c %s saved)

for length in 8 12 24 $((size / 2)) $((size - 1)); do
    head -c $length saved >bad
    expect_error 1 'bad: is a saved profile that is damaged' graft optimize app -o out --profile bad
done

# with_byte_changed OFFSET
with_byte_changed() { perl -0777 -pe "substr(\$_, $1, 1) ^= qq(\4)" saved >bad; }
for offset in 12 16 30 $((size - 1)); do
    with_byte_changed $offset
    expect_error 1 'damaged' graft optimize app -o out --profile bad
done
with_byte_changed 8
expect_error 1 'version 5, which needs a newer Graft' graft optimize app -o out --profile bad
[[ ! -e out ]]
