#!/usr/bin/env bash
. "$(dirname "$0")/../lib/tracing.sh"

# check OPTION...
check() {
    echo "$*"
    expect_equal "$(graft simulate --json "$@" | jq -cS 'del(.functions, .lines, .gaps, .lost, .prefetches)')" \
        "$(python3.11 "$tests/lib/cache_model.py" simulate "$@" <records | jq -cS .)"
}

small=(--l1i "512,2,32" --l1d "3072,4,64" --ll "16384,4,128" --itlb "2,2" --dtlb "4,2" --stlb "8,4")
build_cases -static
physical=()
((EUID)) || physical=(--physical)
env -i "$build/graft" record memory "${physical[@]}" -- ./cases threads 800
fast_graft view >records
check
check "${small[@]}" --policy fifo --l2 8192,8,64
check "${small[@]}" --policy lfu --cores 2 --prefetch nextline
check "${small[@]}" --cores 1 --warm-up 9000
check "${small[@]}" --l2 8192,2,64 "${physical[@]}"
expect_true "$(graft simulate --json | jq .invalidations) > 100"

graft report --json >report.json
expect_equal "$(jq -cS '{distances: .reuse_distances} + (.footprint.data | {lines, pages})' report.json)" \
    "$(python3.11 "$tests/lib/cache_model.py" reuse <records | jq -cS .)"
expect_equal "$(jq '[.opcodes[]] | add' report.json)" "$(jq .instructions report.json)"
expect_equal "$(jq .opcodes.syscall report.json)" "$(grep -c '  syscall$' records)"
graft report | has 'reuse distance'

for bad in '--l1d 32K' '--l1d 32K,8,48' '--ll 1000,8,64' '--l1i 0,1,64' '--l2 1G,1,4' '--dtlb 6,4' '--cores 0' \
    '--policy random' '--prefetch stride' '--page-size 3K' '--stop-after 5'; do
    # shellcheck disable=SC2086
    expect_error 2 "${bad% *}" graft simulate $bad
done
