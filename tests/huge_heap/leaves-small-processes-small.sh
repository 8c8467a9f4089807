#!/usr/bin/env bash
# A process that uses little memory, or maps much and touches little, stays as small as it was.
. "$(dirname "$0")/../lib/huge_heap.sh"

build_uses
for use in small stacks; do
    expect_not_huge ./huge $use
    expect_true "$(resident ./huge $use) <= $(resident ./plain $use) + 1"
done
