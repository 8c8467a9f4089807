#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

expect_error 2 '--ready .*--load or --duration' graft record counts --ready true -- true
expect_error 2 '--load .*a command after --' graft record counts --load true --pid $$
expect_error 2 '--load' graft record counts --load '' -- true
expect_error 2 '--duration needs a number of seconds' graft record counts --duration 0 -- true
GRAFT_GRACE_SECONDS=soon expect_error 2 'GRAFT_GRACE_SECONDS needs a number' graft record samples --duration 1 -- true
