#!/usr/bin/env bash
# No pointer that is read as a string harms the program, and whatever a string holds stays text.
. "$(dirname "$0")/../lib/values.sh"

gcc -O2 -pthread "$here/odd_strings.c" -o subject
graft instrument calls subject -o traced --values '^show\>(int,str)=int' >/dev/null

# The first thread reads strings on the fast path, and the second on the slow one.
trace bad
viewed_calls | grep '^show(' >calls
cat >expected <<CALLS
show(1, NULL) = 1
show(2, 0x10) = 2
show(3, 0x8000000000000000) = 3
show(4, ADDRESS) = 4
show(5, "end") = 5
show(6, "oooo"...) = 6
show(7, "across") = 7
show(8, "$(printf 'a%.0s' {1..256})"...) = 8
show(9, "\"quoted\"\n\t\\\\ \x1b[2J \xff\xc3 é </script>") = 9
show(10, "") = 10
show(11, ADDRESS) = 11
CALLS
cat expected expected | diff - calls

ninth=$(sed -n 's/^show(\(9, .*\)) = 9$/\1/p' expected)
graft export --to chrome -o trace.json >/dev/null
jq -r '.traceEvents[] | select(.name == "show") | .args[]' trace.json | grep -A1 -Fx -- "$ninth" | grep -x 9 >/dev/null
graft view --json | jq -r '.records[].arguments' | grep -Fx -- "$ninth" >/dev/null
graft export --to perfetto -o trace.pftrace >/dev/null
protoc --decode=perfetto.protos.Trace -I "$tests/lib" perfetto_subset.proto <trace.pftrace >decoded
grep -A1 -F 'string_value: "7, \"across\""' decoded | grep -F 'name: "arguments"' >/dev/null
grep -A1 -F 'string_value: "7"' decoded | grep -F 'name: "result"' >/dev/null

trace sandboxed
viewed_calls | has '^show\(12, ADDRESS\) = 12$'

trace raced
expect_equal "$(viewed_calls | grep -cE '^show\(([0-9]+), (ADDRESS|"a{100}")\) = \1$')" 20000
