#!/usr/bin/env bash
# Every form of profile gives a bundle, also one that was taken of optimized files.
. "$(dirname "$0")/../lib/application.sh"

graft record samples -o samples -- ./launcher 60 0
graft record counts -o counts -- ./launcher 3 1
bundle --profile samples
expect_bundled libmajor.so
bundle --profile counts
file_holds libmajor.so '.optimized and .share > 0.74 and .share < 0.76'
cp -r fast/profiles saved
bundle --profile saved
expect_bundled libmajor.so libminor.so

LD_PRELOAD=$PWD/fast/root$PWD/libmajor.so fast_graft record samples -o again -- ./launcher 100 0
bundle --profile again
file_holds "$PWD/libmajor.so" ".optimized and .path == \"$PWD/libmajor.so\""

gcc -O0 -g -shared -fPIC -DWORK=major_work "$here/work.c" -o libmajor.so
bundle --profile saved
file_holds libmajor.so '.reason | test("another build")'
bundle --profile saved --allow-stale
file_holds libmajor.so '.optimized and .matched_share > 0.9'
