#include "../helpers.inc"

        .text

function graft_translate_target
        enter_for_target
        translate_and_leave
end_function graft_translate_target

        .section .note.GNU-stack, "", @progbits
