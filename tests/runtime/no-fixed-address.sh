#!/usr/bin/env bash
. "$(dirname "$0")/../lib/harness.sh"

gcc -O2 -D_GNU_SOURCE -pthread "$here/crowded_addresses.c" -o subject
for name in a b c d; do
    gcc -O2 -shared -fPIC "$here/late_library.c" -Wl,-soname,$name -o $name.so
    graft instrument calls $name.so -o traced-$name.so --min-instructions 0 --function-restrict late_work >/dev/null
done
expect_equal "$(./subject ./?.so)" 38

# The program gets all the addresses that it asks for, though the runtime has started before.
for kind in calls memory; do
    expect_equal "$(graft record $kind --in subject -- ./subject ./?.so)" 38
done

# Files that start at the same moment, and know nothing of each other, still agree on one hub.
for _ in {1..30}; do
    GRAFT_OUTPUT=together.data ./subject ./traced-?.so >/dev/null
done
expect_equal "$(find together.data -name '*.process' | wc -l) $(figure together.data late_work calls)" "30 120"

# ThreadSanitizer allows mappings only where the kernel would put them.
gcc -O2 -fsanitize=thread -pthread "$programs/endings.c" -o sanitized
readelf -d sanitized | has libtsan
for kind in calls memory; do
    graft instrument $kind sanitized -o probed >/dev/null
    expect_equal "$(GRAFT_OUTPUT=$kind.data setarch -R ./probed return 10)" "done"
    graft report $kind.data --json | jq -e '.lost == 0 and .functions != []' >/dev/null
done
