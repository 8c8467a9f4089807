#!/usr/bin/env bash
# A saved profile gives the same output as the training run or the recordings that it was made from.
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 "$here/releases.c" -o app
graft optimize app -o trained --save-profile saved -- ./app 20000 >/dev/null
graft optimize app -o again --profile saved >/dev/null
cmp trained again

graft record counts -o first -- ./app 20000 >/dev/null
graft record counts -o second -- ./app 300 other >/dev/null
graft optimize app -o of-both --profile first --profile second --save-profile both --json >both.json
graft optimize app -o of-saved --profile both --json >saved.json
expect_equal "$(jq -c '[.instructions, .functions_moved, .taken_branches_before]' saved.json)" \
    "$(jq -c '[.instructions, .functions_moved, .taken_branches_before]' both.json)"

chmod 700 app
graft optimize app -o private --profile saved --save-profile private-profile >/dev/null
expect_equal "$(stat -c %a private-profile)" 600

expect_error 1 'never overwrites' graft optimize app -o out --profile saved --save-profile app
expect_error 1 'two results' graft optimize app -o out --profile saved --save-profile ./out
expect_error 2 'goes with --profile' graft optimize app -o out --allow-stale -- ./app 1
