#!/usr/bin/env bash
. "$(dirname "$0")/../lib/selection.sh"

# Exclude beats restrict and include, in either order.
for exclude in --function-exclude=fence --instruction-exclude=lfence; do
    for other in --function-include=pick --module-include=subject --function-restrict=pick; do
        expect_selected "$(without fence) loop tiny caller" $exclude $other
        expect_selected "$(without fence) loop tiny caller" $other $exclude
    done
done
expect_overruled "" "--module-restrict --function-include" \
    --module-exclude subject --module-restrict subject --function-include pick
expect_overruled "$large loop" --caller-include --function-exclude caller --caller-include tiny

# Restrict beats include, and both kinds of restrict must hold.
expect_overruled weak --function-include --function-restrict weak --function-include tiny
expect_overruled elsewhere --function-include --module-restrict elsewhere --function-include tiny
expect_selected weak --module-restrict choices --function-restrict 'weak|elsewhere'

# Include beats size, linkage and visibility; restrict beats only the default size.
for filter in --min-instructions=1000 --linkage=unique --visibility=unknown; do
    expect_selected tiny $filter --function-include tiny
    expect_selected elsewhere $filter --module-include elsewhere
    expect_selected caller $filter --caller-include getppid
    expect_overruled "" --function-restrict $filter --function-restrict tiny
done
