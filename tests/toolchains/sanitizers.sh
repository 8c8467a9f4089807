#!/usr/bin/env bash
# labels: real long
# The sanitizers reserve much of the address space, and intercept the C library. gcc's are libraries, and clang's are
# linked in. A finding would change the status.
. "$(dirname "$0")/../lib/toolchain.sh"

cc=gcc cxx=g++
check_build '-fsanitize=address,undefined -fno-sanitize-recover=all' '__asan_report' 'libasan'
check_build '-fsanitize=thread' '__tsan_func_entry' 'libtsan'

cc=clang cxx=clang++
check_build '-fsanitize=address,undefined -fno-sanitize-recover=all' '__asan_report'
check_build '-fsanitize=thread' '__tsan_func_entry'

# MemorySanitizer would need a C++ library that was built with it.
cxx=
check_build '-fsanitize=memory' '__msan_warning'
