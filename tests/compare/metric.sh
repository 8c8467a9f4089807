#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

# program NAME TEXT: builds a program that prints its process ID and then the text.
program() {
    printf '#include <stdio.h>\n#include <unistd.h>\nint main(void) { printf("pid %%d\\n%s", getpid()); }' "$2" |
        gcc -x c - -o "$1"
}
measure() { graft compare old new --pairs 6 "$@" -- ./old; }

program old 'rate = 5 so far\rrate = 1,000.5 in all\r\n'
program new 'rate = 3001.5 in all\n'
measure --metric 'rate = ([0-9.,]+)' --json |
    jq -e '(.speedup - 3 | fabs) < 1e-9 and (.metric - 1000.5 | fabs) < 1e-9 and .same_output and (.output_compared | not)'
measure --metric '^rate = (.*) in all$' --lower-is-better | has '^Output not compared\. new is 0\.333 times .* 1000\.5 before'
graft compare old new --pairs 1 --metric 'rate = ([0-9.,]+)' -- sh -c './old >&2' | has ' 3\.000 times'

expect_error 2 'has no group' measure --metric 'rate = [0-9]+'
expect_error 2 'give an extended regular expression' measure --metric '(rate'
expect_error 2 'lower-is-better.*--metric' measure --lower-is-better
expect_error 1 "matches no line of the command's output" measure --metric 'tps = ([0-9]+)'
expect_error 1 'has \[0-9\] for' measure --metric 'rate = (\d+)'
expect_error 1 "captures 'all' .* no positive number" measure --metric 'in (all)'
for value in 0 -4 inf nan 1,5; do
    program new "rate = $value in all"
    expect_error 1 "new: .*captures '$value'" measure --metric 'rate = (.*) in all'
done

# A side that fails is a difference, though it printed no metric.
cp "$(type -P false)" new
expect_status 3 measure --metric 'rate = ([0-9.,]+)' >out
has 'the exit status \(0 and 1\)' out
