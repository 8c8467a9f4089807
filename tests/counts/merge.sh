#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

whole_report() { graft report "$1" --json --blocks; }

gcc -O2 "$programs/endings.c" -o subject
gcc -O2 -pthread "$here/contention.c" -o other
graft instrument counts subject -o counting
graft instrument counts subject -o exact --exact
graft instrument counts other -o other-counting --exact
for folder in a both; do GRAFT_OUTPUT=$folder ./counting return 1; done
for folder in a b both both; do GRAFT_OUTPUT=$folder ./other-counting threads; done
for folder in b both; do GRAFT_OUTPUT=$folder ./exact return 20; done

# The sum is what one recording of all the runs holds.
graft merge a b -o sum
whole_report both >expected
whole_report sum | diff expected -
expect_equal "$(figure sum work calls)" 4000021

# It is a recording like any other: it takes more runs, and can be merged into itself.
GRAFT_OUTPUT=sum ./counting return 300
graft merge sum a -o sum
expect_equal "$(figure sum.old work calls) $(figure sum work calls)" "4000321 6000322"
graft optimize subject -o optimized --profile sum

# Two rewrites of one build give one row, with each indirect target once.
graft instrument counts other -o other-restricted --exact --function-restrict work
GRAFT_OUTPUT=b ./other-restricted threads
whole_report b | jq -e '[.functions[] | select(.name == "work_rounds").indirect_targets[].count] == [4000000]'

mkdir papers && echo text >papers/thesis
expect_error 1 'papers: exists and is no recording' graft merge a -o papers
expect_error 1 'papers: is no recording' graft merge a papers -o out
expect_error 1 'absent: No such file' graft merge a absent -o out
expect_equal "$(cat papers/*)" text
not test -e out
not compgen -G 'graft-*'
