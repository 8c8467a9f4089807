#!/usr/bin/env bash
# labels: real long
. "$(dirname "$0")/../lib/mpi.sh"

# thermodynamics COMMAND...
thermodynamics() {
    "$@" lmp -in "$here/melt.lammps" -log none | sed -n '/^ *Step/,/^Loop time/p' | grep -v '^Loop time'
}

check_trace() {
    diff expected traced
    report_holds '.lost == 0 and (.imbalance | length > 100) and [.groups[] | select(.rank) | .functions[] |
        select(.name == "LAMMPS_NS::PairLJCut::compute(int, int)").calls] == [201, 201]' --by rank
}

thermodynamics "${on_two_ranks[@]}" >expected
expect_equal "$(wc -l <expected)" 12

thermodynamics fast_graft record calls --module-restrict liblammps -- "${on_two_ranks[@]}" >traced
check_trace

library=$(ldd "$(command -v lmp)" | awk '/liblammps/ { print $3 }')
mkdir libraries
fast_graft instrument calls "$library" -o "libraries/${library##*/}" --min-instructions 0
rm -r graft.data
LD_LIBRARY_PATH=$PWD/libraries thermodynamics "${on_two_ranks[@]}" >traced
check_trace
