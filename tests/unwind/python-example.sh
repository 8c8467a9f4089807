#!/usr/bin/env bash
# The example takes a stack from Python, through ctypes, libffi and qsort, and names its frames.
. "$(dirname "$0")/../lib/harness.sh"

LD_LIBRARY_PATH=$build /usr/bin/python3.11 -B "$root/examples/python/native_stack.py" >stack
cut -d ' ' -f 1 stack | xargs | has 'ffi_call .*_PyEval_EvalFrameDefault .*qsort.* ffi_call .*Py_BytesMain .*_start$'
has '^Py_BytesMain .* in /usr/bin/python3.11$' stack
