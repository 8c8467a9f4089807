/* The layout of `ld --rosegment`, for linkers that lack it: code right behind the headers, then all read-only data,
 * then the writable data. The C preprocessor reads this first:
 *   BASE          the first address
 *   INTERPRETER   defined if the program has one
 *   DYNAMIC_FILE  defined unless the program is static and fixed
 *   CRAMPED       defined to leave no room in any read-only segment */
PHDRS
{
#ifdef INTERPRETER
    headers PT_PHDR PHDRS;
    interp PT_INTERP;
#endif
    code PT_LOAD FILEHDR PHDRS;
    constants PT_LOAD;
    variables PT_LOAD;
#ifdef DYNAMIC_FILE
    dynamic PT_DYNAMIC;
#endif
#ifndef INTERPRETER
    tls PT_TLS;
#endif
    frames PT_GNU_EH_FRAME;
    stack PT_GNU_STACK FLAGS(6);
}

#ifdef CRAMPED
#define FILL_PAGE . = ALIGN(4096) - 4; LONG(0)
#else
#define FILL_PAGE
#endif

SECTIONS
{
    . = BASE + SIZEOF_HEADERS;
    .text : { *(.text .text.* __libc_freeres_fn) } :code
    .init : { KEEP(*(SORT_NONE(.init))) }
    .fini : { KEEP(*(SORT_NONE(.fini))) }
    .plt.got : { *(.plt.got) }
    .plt : { *(.plt .iplt) FILL_PAGE }

    . = ALIGN(4096);
    .note.gnu.build-id : { *(.note.gnu.build-id) } :constants
#ifdef INTERPRETER
    .interp : { *(.interp) } :constants :interp
#endif
    .gnu.hash : { *(.gnu.hash) } :constants
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .gnu.version : { *(.gnu.version) }
    .gnu.version_r : { *(.gnu.version_r) }
    .rela.dyn : { *(.rela.data* .rela.*_array .rela.got .rela.bss .rela.tdata .rela.ifunc .rela__libc*) }
    .rela.plt :
    {
        *(.rela.plt)
#ifndef DYNAMIC_FILE
        __rela_iplt_start = .;
#endif
        *(.rela.iplt)
#ifndef DYNAMIC_FILE
        __rela_iplt_end = .;
#endif
    }
    .eh_frame_hdr : { *(.eh_frame_hdr) } :constants :frames
    .eh_frame : { KEEP(*(.eh_frame)) } :constants
    .gcc_except_table : { *(.gcc_except_table*) }
    .rodata : { *(.rodata .rodata.*) FILL_PAGE }

    . = ALIGN(4096);
#ifndef INTERPRETER
    .tdata : { *(.tdata) } :variables :tls
    .tbss : { *(.tbss) }
#endif
    .init_array : { HIDDEN(__init_array_start = .); KEEP(*(.init_array*)) HIDDEN(__init_array_end = .); } :variables
    .fini_array : { HIDDEN(__fini_array_start = .); KEEP(*(.fini_array*)) HIDDEN(__fini_array_end = .); }
    HIDDEN(__preinit_array_start = .);
    HIDDEN(__preinit_array_end = .);
#ifdef DYNAMIC_FILE
    .dynamic : { *(.dynamic) } :variables :dynamic
#endif
    .got : { *(.got .igot) } :variables
    .got.plt : { *(.got.plt .igot.plt) }
    .data : { *(.data .data.*) }
    .bss : { *(.dynbss .bss .bss.* COMMON) }
    _end = .;
    /DISCARD/ : { *(.note.GNU-stack .note.ABI-tag .note.gnu.property) }
}
