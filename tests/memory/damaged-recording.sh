#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"

build_accesses gcc
graft record memory --physical -o packed.data -- ./accesses 2>/dev/null
graft instrument memory accesses --physical -o alone
GRAFT_OUTPUT=raw.data ./alone 2>/dev/null

# Each read ends with a result or with one line, never with a crash.
read_damaged() {
    local command status
    for command in 'simulate' 'export --to drmemtrace -o traces' 'merge -o merged.data'; do
        status=0
        # shellcheck disable=SC2086
        graft $command damaged.data >/dev/null 2>messages || status=$?
        ((status == 0)) || expect_equal "$status $(grep -vc warning messages)" "1 1" || cat messages
    done
}

RANDOM=1
for file in packed.data/*.* raw.data/*.{trace,ring}; do
    size=$(wc -c <"$file")
    for place in cut 40 64 $((RANDOM * 32768 % size)); do
        rm -rf damaged.data
        cp -r "${file%/*}" damaged.data
        if [[ $place == cut ]]; then
            truncate -s $((size / 2)) "damaged.data/${file#*/}"
        else
            printf '\xf7\xff\xff\x7f' | dd of="damaged.data/${file#*/}" bs=1 seek="$place" conv=notrunc status=none
        fi
        echo "$file $place"
        read_damaged
    done
done

truncate -s -10 packed.data/*.trace
expect_true "$(total packed.data .lost) > 0"
rm packed.data/*.module
expect_error 1 '\.module: No such file' graft report packed.data
