#!/usr/bin/env bash
# labels: real long
# GNAT, with its libraries for the language and for tasks.
. "$(dirname "$0")/../lib/toolchain.sh"

gnatmake -q -O2 "$tours/tour.adb" -o "$subjects/subject" -bargs -shared -E
check_program GNAT 'libgnat|libgnarl'
