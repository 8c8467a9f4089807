#!/usr/bin/env bash
. "$(dirname "$0")/../lib/other_profilers.sh"

build_subject -pie
sample packed -z -- ./subject 3000000 # this has no build IDs
sample whole -- ./subject 3000000

expect_refused() {
    expect_error 1 "bad: $1" graft report bad
    expect_error 1 "bad: $1" graft optimize subject -o fast --profile bad
    not test -e fast
}
for size in 20 200 1000; do
    head -c $size whole >bad
    expect_refused 'is damaged or cut short'
done
cp whole bad
head -c 8 /dev/zero | dd of=bad bs=1 seek=48 conv=notrunc status=none
expect_refused 'was never finished'

rm bad
mkfifo bad
expect_refused 'is a pipe; save'
rm bad

cp whole bad
build_subject -O1
touch -d '1 minute ago' packed
expect_error 1 'has no build ID for .*/subject, which has changed' graft optimize subject -o fast --profile packed
expect_error 1 'is a profile of another build: it has .*/subject with build ID' graft optimize subject -o fast --profile bad
expect_error 1 'is the input itself' graft export bad --to folded -o bad
cmp whole bad
