#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

graft --version | has '^graft [0-9]+\.[0-9]+'
graft --help >overview
has '^  graft optimize .* -- ' overview
commands=$(sed -n '/^Commands:/,/^$/p' overview | awk '/^  / { print $1 }')
for command in optimize compare inspect instrument record report diff export merge; do
    has "^$command$" <<<"$commands"
done

for command in $commands; do
    graft "$command" --help >help 2>err
    expect_equal "$(<err)" ""
    has "^Usage: graft $command " help
    grep -A1 '^Example:' help | has "graft $command "
    expect_true "$(wc -L <help) <= 120"
    graft help "$command" | diff help -
    graft "$command" -h | diff help -
    # An example uses only options that the help lists.
    for option in $(grep -A1 '^Example:' help | sed 's/ -- .*//; s/ && .*//' | grep -oE ' --[a-z-]+' || true); do
        has "^  (-., )?$option " help
    done
done

graft record --help | has '^  --stacks '
graft optimize --help >help
not grep -q -e --stacks help
