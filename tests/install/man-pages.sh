#!/usr/bin/env bash
# Every command, option and exported function is in a page that formats without a warning.
. "$(dirname "$0")/../lib/installing.sh"

install_build
show() {
    MANWIDTH=300 man --warnings=w -M "$prefix/share/man" "$@" 2>warnings | tr -s ' ' >page
    expect_equal "$(<warnings)" ""
}

show 1 graft
mv page overview
has "Graft $(graft --version | cut -d ' ' -f 2)" overview
for command in $(commands_in_help); do
    has "^ graft-$command\(1\)" overview
    show 1 "graft-$command"
    options_in_help "$command" >options
    has '^--help$' options
    sed -nE '/^OPTIONS/,/^EXAMPLE/s/^ (-., )?(--[a-z0-9-]+).*/\2/p' page | diff options -
    grep -qF "$(graft "$command" --help | tail -n 1 | tr -s ' ')" page || fail "no example for $command"
done

nm -D --defined-only "$prefix"/lib/*.so | sed -nE 's/.* T (.*)@@.*/\1/p' >functions
has '^graft_symbolize$' functions
while read -r function; do
    show 3 "$function"
    has "[a-z_] \*?$function\([a-z]" page
done <functions
