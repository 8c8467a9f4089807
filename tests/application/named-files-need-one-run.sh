#!/usr/bin/env bash
# Files named with --in, also by soname, are optimized whatever their share.
. "$(dirname "$0")/../lib/application.sh"

LD_LIBRARY_PATH=$PWD bundle --in libminor.so --in ./launcher -- sh -c 'echo ran >>runs; ./launcher 40 0'
expect_equal "$(<runs)" ran
expect_bundled launcher libminor.so
file_holds libmajor.so '.share > 0.5 and (.reason | test("not named"))'

expect_status 1 bundle --in libmajor.so -- true
has 'never ran it' err
expect_bundled launcher libminor.so
expect_error 2 'goes with|only' graft optimize launcher -o out --in libmajor.so -- ./launcher 0 0
