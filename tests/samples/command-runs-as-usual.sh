#!/usr/bin/env bash
# The command keeps its streams, and Graft ends with its status.
. "$(dirname "$0")/../lib/sampling.sh"

for launcher in "${launchers[@]}"; do
    sample=("$launcher" "$build/graft-sanitized" record samples -o rec --)
    expect_equal "$(echo hello | "${sample[@]}" cat)" hello
    expect_status 7 "${sample[@]}" sh -c 'exit 7'
    expect_status 143 "${sample[@]}" sh -c 'kill $$'
    expect_error 125 missing "${sample[@]}" ./missing
    graft report rec --json | jq -e '.kind == "samples"'
done
