#!/usr/bin/env bash
# `report --callers` splits a function's figures by caller, and `--by module` adds up those of each file.
. "$(dirname "$0")/../lib/tracing.sh"

callers() { graft report --json --callers "$@" | jq -r '.callers[] | "\(.depth):\(.name)=\(.calls)"' | sort | xargs; }

gcc -O2 -pthread -shared -fPIC -Dmain=run "$here/requests.c" -o librequests.so
gcc -O2 -x c - -L. -lrequests -Wl,-rpath,"$PWD" -o subject <<<'int run(int, char **);
    int main(int count, char **words) { return run(count, words) != 0; }'
graft record calls --min-instructions 0 -- ./subject 100

expect_equal "$(callers '^compute$')" '0:compute=218 1:look_up=108 1:parse=110'
expect_equal "$(callers reject --tree)" '0:reject=2 1:parse=2 2:serve=2 3:event_loop=2 4:run=2 5:main=2 6:_start=2'
graft report --callers '^compute$' | has ' 110 +librequests.so +<- parse$'
graft report --callers absent 2>&1 | has 'nothing matches --callers'

# The time of a recursion goes to whoever started it.
report_holds "[.callers[] | [.name, .total_ns]] | $(figure graft.data look_up total_ns) as \$time |
    . == [[\"look_up\", \$time], [\"serve\", \$time], [\"look_up\", 0]]" --callers look_up

# sums_hold KEY: each module's figure is the sum of its functions'.
sums_hold() {
    report_holds "(.modules | length >= 2) and (.modules | map([.module, .$1]) | sort) ==
        (.functions | group_by(.module) | map([.[0].module, (map(.$1) | add)]))" --by module
}

sums_hold self_ns
sums_hold calls
report_holds '(.modules[] | select(.module | endswith("/subject")).total_ns) ==
    (.functions[] | select(.name == "_start").total_ns)' --by module
report_holds '[.groups[].modules | length] == [2, 1]' --by module --by thread
graft report --by module | has "[0-9]  $PWD/librequests.so$"
expect_error 2 'not with --by module' graft report --by module --tree

for kind in counts memory; do
    fast_graft record $kind --in subject --in librequests.so -- ./subject 10
    sums_hold instructions
    graft report --by module --limit 1 | has "^ *9[0-9.]+% .*  $PWD/librequests.so$"
    expect_error 2 'goes with a .calls. or .samples. recording' graft report --function serve
done
expect_equal "$(graft view --json --limit 200 | jq -r '.records[] | select(.size) | "\(.type) \(.address) \(.size)"')" \
    "$(accesses_in graft.data --limit 200)"
