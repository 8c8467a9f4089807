/* Reserves the room for struct runtime_config. Graft fills it in when it copies the runtime into a file. */
#include "runtime/abi/config.h"

        .section .rodata
        .balign 64
        .globl graft_config
        .hidden graft_config
graft_config:
        .zero CONFIG_SIZE

        .section .note.GNU-stack, "", @progbits
