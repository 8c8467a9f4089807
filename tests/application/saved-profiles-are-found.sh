#!/usr/bin/env bash
# A saved profile leads to its file from any folder, and a bundle stands for its profiles.
. "$(dirname "$0")/../lib/application.sh"

graft optimize libmajor.so -o out --save-profile major.profile -- ./launcher 1 0
mkdir elsewhere
(cd elsewhere && bundle --profile ../major.profile && expect_bundled libmajor.so)

bundle --in libmajor.so --in libminor.so -- ./launcher 1 1
graft optimize -o again --profile fast
diff -r fast/root again/root
for folder in fast fast/profiles; do
    graft optimize libminor.so -o out --profile $folder
    cmp out "fast/root$PWD/libminor.so"
done
expect_error 1 'holds no profile of launcher' graft optimize launcher -o out --profile fast
expect_error 1 'never overwrites' graft optimize libminor.so -o fast/profiles/libminor.so.profile --profile fast

gcc -O0 -g -shared -fPIC -DWORK=minor_work "$here/work.c" -o libminor.so
expect_error 1 'another build.*--allow-stale' graft optimize libminor.so -o out --profile fast
graft optimize libminor.so -o out --profile fast --allow-stale --json | jq -e '.matched_share > 0.9'
