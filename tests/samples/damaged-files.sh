#!/usr/bin/env bash
# A damaged file of samples is refused in one line, or read as what it now says.
. "$(dirname "$0")/../lib/sampling.sh"

record env -- ./spinner
file=$(echo rec/*.samples)
cp "$file" sound
size=$(stat -c %s sound)
for kept in 0 7 20 40 $((size / 2)) $((size - 1)); do
    head -c $kept sound >"$file"
    expect_error 1 '\.samples' graft report rec
done

# The period, which scales every count.
cp sound "$file"
printf '\xff\xff\xff\xff\xff\xff\xff\xff' | dd of="$file" bs=1 seek=16 conv=notrunc status=none
expect_error 1 damaged graft report rec

refused=0
for seed in {1..12}; do
    perl -0777 -pe 'BEGIN { srand shift } substr($_, 16 + rand(length() - 16), 1) = chr rand 256' "$seed" sound >"$file"
    if graft report rec --tree >/dev/null 2>&1; then
        graft export rec --to pprof -o profile
    else
        expect_error 1 damaged graft report rec
        refused=$((refused + 1))
    fi
done
expect_true "$refused < 12"
