#!/usr/bin/env bash
# Over 100,000 stacks of real programs, before and after optimizing, are libgcc's.
# labels: real long
. "$(dirname "$0")/../lib/libgraft.sh"

compare_in_real_programs 17000
