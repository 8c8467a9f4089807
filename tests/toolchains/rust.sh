#!/usr/bin/env bash
# labels: real
# Debian's Rust with its shared standard library, and the newest with that library linked in.
. "$(dirname "$0")/../lib/toolchain.sh"

/usr/bin/rustc -O --edition 2021 -C prefer-dynamic "$tours/tour.rs" -o "$subjects/subject"
check_program "Debian's rustc" libstd-
is_whole_matrix || exit 0

need_tools rust-newest
"$tools/rust-newest/bin/rustc" -C opt-level=3 --edition 2021 -C linker=gcc "$tours/tour.rs" -o "$subjects/subject"
check_program "the newest rustc"
