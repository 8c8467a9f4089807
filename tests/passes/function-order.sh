#!/usr/bin/env bash
# A callee lies right behind its only caller.
. "$(dirname "$0")/../lib/passes.sh"

has_effect() {
    [[ $(objdump -d -j .graft.text "$1" | sed -nE 's/.*<(.*)>:$/\1/p' | xargs) == *"light_caller heavy_callee"* ]]
}

check_pass function-order
