#!/usr/bin/env bash
# A set-user-ID helper keeps its privilege, and so does a user who has capabilities.
. "$(dirname "$0")/../lib/running.sh"

is_root || skip "only root can make a set-user-ID program of another user's"
bundle_witness
mkdir helpers
install -m 4755 /usr/bin/id helpers/id
[[ $(as_user helpers/id -u) == 0 ]] || skip "set-user-ID bits have no effect here"
printf '#!/bin/sh\napp/witness; %s -u\n' "$PWD/helpers/id" >script
chmod +x script
cp "$build/graft" . # the sanitizers do not work with capabilities

for command in "app/witness; helpers/id -u" ./script; do
    as_user ./graft run fast -- sh -c "$command" >out 2>err
    expect_equal "$(<out)" "optimized $PWD/app/witness"$'\n'0
    has 'helpers/id is set-user-ID.*graft install' err
done

# A word without a slash may name the helper, or the script that starts it.
install -m 4755 /usr/bin/id helpers/privileged-id
PATH=$PWD/helpers:$PATH as_user ./graft run fast -- timeout 60 privileged-id -u | has '^0$'
as_user ./graft run fast -- sh script | has '^0$'

# Graft cannot foresee what a command starts, so it tells a person at a shell, and nobody else.
if as_user unshare --map-current-user --mount true; then
    at_terminal() { SHELL=/bin/sh as_user script -qec "bash $1 './graft run fast -- app/witness; true'" /dev/null; }
    at_terminal -mc </dev/null | has 'set-user-ID programs.*graft install'
    expect_equal "$(at_terminal -c </dev/null)" "optimized $PWD/app/witness"$'\r'
fi

as_user --inh-caps +net_bind_service --ambient-caps +net_bind_service ./graft run fast -- \
    sh -c 'app/witness; grep CapEff /proc/self/status' >out
has '^optimized' out
has '0400$' out
