#!/usr/bin/env bash
. "$(dirname "$0")/../lib/selection.sh"

expect_selected elsewhere --module-restrict '^elsewhere\.c$'
expect_selected "$(without elsewhere) loop caller" --module-exclude "^$PWD/elsewhere"
expect_selected "$large loop tiny caller" --module-include 'selection/choices\.cc$'

graft record calls --module-restrict 'elsewhere\.c' -- ./subject
expect_equal "$(graft report --json | jq -c '[.functions[].name]')" '["pick_elsewhere"]'

# Names and source files may come from a separate debug file.
objcopy --only-keep-debug subject subject.debug
objcopy --strip-all --add-gnu-debuglink=subject.debug subject
expect_selected elsewhere --module-restrict '^elsewhere\.c$'
expect_selected weak --function-restrict weak
rm subject.debug
graft inspect subject --module-restrict 'elsewhere\.c' 2>&1 | has 'matches nothing'
