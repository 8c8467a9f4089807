/* Links a runtime. Graft copies .text alone, so that holds the constants too, and there may be no writable data.
 * Each C function has a section of its own and is dropped if unused; the helpers, in plain .text, are always kept. */
SECTIONS
{
    . = 0x1000;
    .text : {
        HIDDEN(graft_runtime_start = .);
        KEEP(*(.text)) *(.text.*) *(.rodata .rodata.*)
        HIDDEN(graft_runtime_end = .);
    }
    .eh_frame : { KEEP(*(.eh_frame)) }
    .data : { *(.data .data.* .bss .bss.* COMMON .got) }
    ASSERT(SIZEOF(.data) == 0, "the runtime may have no writable data and no relocations")
    /DISCARD/ : { *(.note.* .comment) }
}
