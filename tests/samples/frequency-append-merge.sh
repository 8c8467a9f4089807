#!/usr/bin/env bash
# --frequency sets how many samples there are; --append and merge add them up.
. "$(dirname "$0")/../lib/sampling.sh"

recorder_build=graft
for launcher in "${launchers[@]}"; do
    record "$launcher" --frequency 50 -- ./spinner
    few=$(samples .)
    record "$launcher" --frequency 2000 -- ./spinner
    expect_true "$few > 0 && $(samples .) > 2 * $few"
done
expect_error 2 frequency graft record samples --frequency 0 -- true

record env -- ./spinner
once=$(samples .)
cp -r rec first
record env --append -- ./spinner deep
twice=$(samples .)
expect_share 'main;heavy' 0.1 0.8
expect_share 'descend;heavy' 0.1 0.8
graft record samples -o other -- ./spinner
graft merge rec other -o merged
in_spin() { figure "$1" spin self_samples; }
expect_true "$(in_spin merged) == $(in_spin rec) + $(in_spin other)"
expect_true "$twice > $once"

# Samples that stand for ten times as long weigh ten times as much.
record env --append --frequency 100 -- ./spinner threads
expect_share 'worker' 0.1 0.5
