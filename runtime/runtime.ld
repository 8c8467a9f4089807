/* Graft copies .text alone, so it holds the constants too, and there may be no writable data.
 * C is compiled to a section a function, so what is kept in any case is the helpers. */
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
