#!/usr/bin/env bash
# labels: slow long
. "$(dirname "$0")/../lib/tracing.sh"
. "$tests/lib/users.sh"

build_cases -pie
cp "$build/graft" fast-graft
for enter in env without_namespaces; do
    $enter ./fast-graft record memory -o $enter.data -- sh -c './cases threads 400; iconv -f latin1 -t utf-16 /dev/null'
    fast_graft report $enter.data --json >report.json
    expect_equal "$(jq '.lost, (.functions[] | select(.name == "work").stores)' report.json | xargs)" "0 1200"
    jq -r '.functions[].module' report.json >modules
    for module in /dash /cases /iconv /libc.so.6 /UTF-16.so; do
        has "$module$" modules
    done
done
expect_no_leftovers
