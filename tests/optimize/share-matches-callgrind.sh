#!/usr/bin/env bash
. "$(dirname "$0")/../lib/other_profilers.sh"

# check_share LOW HIGH OPTION...: for $command, the share lies in that range, and is true to one point in 100.
check_share() {
    local program=${command[0]} low=$1 high=$2 said old new
    fast_graft optimize "$program" -o "out/$program" --json "${@:3}" -- "${command[@]}" >summary 2>/dev/null
    said=$(jq .hot_share_moved summary)
    instruction_counts "out/$program" "${command[@]:1}" >counts
    "${command[@]}" | cmp callgrind.stdout -
    old=$(sum_in_section "out/$program" .text counts)
    new=$(sum_in_section "out/$program" .graft.text counts)
    echo "$program ${*:3}: said $said; $new new and $old old instructions"
    expect_true "$said >= $low && $said <= $high"
    expect_true "($said - $new / ($old + $new))^2 < 0.01^2"
}

mkdir out
head -c 150000 "$(command -v bash)" >input
command=(gzip -c input)
check_share 0.99 1
check_share 0.1 0.9 --max-functions 1

# An interpreter, with its jump tables and calls through pointers.
# shellcheck disable=SC2016
command=(perl -e 'my %seen; $seen{join "-", map { $_ * 3 } split //}++ for 1 .. 3000; print scalar keys %seen')
export PERL_HASH_SEED=1
check_share 0.9 1
check_share 0.1 0.9 --max-functions 10
