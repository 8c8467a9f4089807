#!/usr/bin/env bash
# A server is started, loaded and ended for each of the two runs, and the load's own time is not its share.
. "$(dirname "$0")/../lib/application.sh"

mkfifo requests answered
# shellcheck disable=SC2016
server='touch ready; while read -r rounds; do ./launcher "$rounds" 0; echo >answered; done <>requests'
graft optimize -o fast --ready 'rm ready' --load './launcher 0 30; echo 40 >requests; cat answered' \
    -- sh -c "$server" >summary
expect_bundled libmajor.so
has "^  graft compare fast --ready 'rm ready' --load '" summary
