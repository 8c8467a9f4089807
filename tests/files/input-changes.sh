#!/usr/bin/env bash
# A file that changes while Graft reads it gives one error and no output.
. "$(dirname "$0")/../lib/refusals.sh"

gcc -O2 -g "$programs/endings.c" -o pristine
cp pristine subject

# while_training OUT CHANGE: the change is made outside the command, which would see only the stand-in.
while_training() {
    cp pristine subject
    graft optimize subject -o "$1" -- sh -c './subject return 9 >/dev/null; echo >trained; cat changed' &
    cat trained >/dev/null
    sh -ec "$2"
    : >changed
    wait $!
}

mkfifo trained changed
for change in 'truncate -s 0 subject' 'cat program >subject' 'cp program new; mv new subject' \
    'printf X | dd of=subject bs=1 seek=4200 conv=notrunc status=none; touch -r pristine subject'; do
    expect_refusal 'subject: changed while Graft was reading it' while_training out/old "$change"
done

# The same bytes are the same program.
while_training same 'cp pristine new; mv new subject; touch subject'
expect_equal "$(./same return 1)" "done"

# cut_at_each_mapping FILE ARGUMENT...: the file is emptied just after Graft maps it: the first time, then the second,
# and so on.
cut_at_each_mapping() {
    local at status
    cp "$1" whole
    for ((at = 1; ; at++)); do
        status=0
        CHANGED_FILE=$1 CHANGE_AT=$at CHANGE=": >$1" LD_PRELOAD=$PWD/change.so "$build/graft" "${@:2}" >/dev/null 2>said ||
            status=$?
        [[ ! -s $1 ]] || break
        cat whole >"$1"
        expect_equal "$status $(wc -l <said)" "1 1"
        has "$1: changed while Graft was reading it" said
        expect_out_untouched
    done
    expect_true "$at > 1 && $status == 0"
    rm -r out/*
    echo precious >out/old
}

gcc -O2 -fPIC -shared "$here/change_when_mapped.c" -o change.so
fast_graft record counts -o counts -- ./subject return 9
fast_graft record calls -o calls -- ./subject return 9000
fast_graft export counts --to fdata -o subject.fdata
cut_at_each_mapping subject.fdata optimize subject --profile subject.fdata -o out/old
cut_at_each_mapping subject optimize subject --shuffle 1 -o out/old
cut_at_each_mapping subject symbolize -e subject -f 0x1100
cut_at_each_mapping subject export counts --to lcov -o out/old
cut_at_each_mapping counts/*.module report counts
cut_at_each_mapping calls/*.calls export calls --to chrome -o out/old
cut_at_each_mapping calls/*.calls merge calls -o out/merged
