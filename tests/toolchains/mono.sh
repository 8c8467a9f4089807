#!/usr/bin/env bash
# labels: real long
# Mono compiles code as it runs, and its collector stops threads with signals.
. "$(dirname "$0")/../lib/toolchain.sh"

mcs -optimize "$tours/tour.cs" -out:tour.exe
cp /usr/bin/mono-sgen "$subjects/subject"
export MONO_DEBUG=no-gdb-backtrace MONO_CRASH_NOFILE=1
smallest_traced=50

launch() { limited "$subjects/subject" tour.exe "$1"; }

check_program Mono
