#!/usr/bin/env bash
. "$(dirname "$0")/../lib/users.sh"

# expect_difference WHAT FILE OTHER ARGUMENT...
expect_difference() {
    expect_status 3 graft compare --pairs 2 "${@:2}" >out
    has "^Different output: $1" out
}

for name in cat tac true false; do cp "$(type -P $name)" "./$name"; done
graft optimize cat -o shuffled --shuffle 1
seq 3 >input

graft compare cat shuffled --pairs 3 -- ./cat input 2>err | has '^Same output\. shuffled is .*3 pairs'
expect_equal "$(<err)" ""
graft compare cat shuffled --pairs 7 --json -- ./cat input | jq -e '.same_output == true and .pairs == 7 and
    .speedup_low <= .speedup and .speedup <= .speedup_high and (.speedup_low | type) == "number"'

expect_difference 'standard output differs between the two files' cat tac -- ./cat input
expect_difference 'the exit status \(0 and 1\)' true false -- ./true
expect_difference 'standard output differs between two runs of cat itself' cat shuffled -- \
    sh -c 'echo >>log; ./cat log'
expect_status 3 graft compare cat tac --json -- ./cat input >out
jq -e '.same_output == false' out

# Files count only when they are named.
graft compare cat tac --pairs 1 -- sh -c './cat input >result' 2>&1 | has 'warning: there was no output to compare'
expect_difference 'result differs' cat tac --output-file input --output-file result -- sh -c './cat input >result'
graft compare cat shuffled --pairs 1 --output-file result -- sh -c './cat input >result' 2>err | has '^Same'
expect_equal "$(<err)" ""
expect_difference 'result differs' cat true --output-file result -- sh -c './cat input | grep -q . && echo >result; :'
graft compare cat shuffled --pairs 1 --output-file input -- ./cat input 2>&1 | has 'input: the command did not write'

# Each run gets all of the input, even from a pipe; and a pipe that stays open holds nothing up.
seq 100000 | graft compare cat shuffled --pairs 2 -- sh -c './cat | cksum | tee -a sums' | has '^Same'
expect_equal "$(sort -u sums)" "$(seq 100000 | cksum)"
expect_true "$(wc -l <sums) >= 4"
seq 3 | expect_difference 'standard output' cat tac -- ./cat
mkfifo open-pipe
graft compare cat shuffled --pairs 1 -- ./cat input <>open-pipe | has '^Same'

graft compare false false --pairs 1 -- ./false 2>&1 | has 'warning: the command fails with status 1'
expect_error 1 'cat: the command .* never ran it' graft compare cat shuffled -- ./tac input
expect_error 1 'absent: no such file' graft compare cat absent -- ./cat input
expect_no_leftovers
