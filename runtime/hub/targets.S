/* The helper for indirect jumps in modules that trace calls or memory. */
#include "../helpers.inc"

        .text

/* Replaces the pushed target by the address to go on at; see translate_and_leave. Arguments: the target, then the
 * site's number plus one, which is not used. Preserves all registers and flags. */
function graft_translate_target
        enter_for_target
        translate_and_leave
end_function graft_translate_target

        .section .note.GNU-stack, "", @progbits
