#!/usr/bin/env bash
# Training that fails writes no output, but its profile can be used afterwards.
. "$(dirname "$0")/../lib/application.sh"

failing=(sh -c './launcher 30 0 >/dev/null; exit 4')
expect_error 1 'status 4.* --profile out.profile ' graft optimize libmajor.so -o out -- "${failing[@]}"
not test -e out
expect_error 1 ' --profile out.2.profile ' graft optimize libmajor.so -o out -- "${failing[@]}"
expect_error 1 ' --profile mine ' graft optimize libmajor.so -o out --save-profile mine -- "${failing[@]}"
graft optimize libmajor.so -o out --profile out.profile

expect_status 1 bundle -- "${failing[@]}"
has 'status 4.* --profile .*fast.profiles ' err
not test -e fast
bundle --profile fast.profiles
expect_bundled libmajor.so
