/* One function for each of the optimizer's passes, in assembly so that no compiler changes the shape that the pass
 * looks for. Each is `long f(long x)`. Most push a register, only so that they are not inlined. */
#define FUNCTION(name) .p2align 4; .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
#define ENTER push %rbx; .cfi_def_cfa_offset 16
#define RETURN pop %rbx; .cfi_def_cfa_offset 8; ret; .cfi_def_cfa_offset 16

    .text
/* Jumps to a label through memory, which Graft cannot resolve. */
FUNCTION(computes_goto)
    ENTER
    lea 1f(%rip), %rax
    mov %rax, label(%rip)
    jmp *label(%rip)
1:  lea 0x1000(%rdi), %rax
    RETURN
END(computes_goto)

/* Jumps through memory to its first label unless x is negative, with live values in r11 and in the red zone. */
FUNCTION(has_usual_label)
    lea 1f(%rip), %rax
    mov %rax, label(%rip)
    test %rdi, %rdi
    jns 3f
    lea 2f(%rip), %rax
    mov %rax, label(%rip)
3:  mov %rdi, -8(%rsp)
    mov %rdi, -128(%rsp)
    lea 7(%rdi), %r11
    jmp *label(%rip)
1:  add $0x1abe1, %r11
    add -8(%rsp), %r11
    mov %r11, %rax
    ret
2:  add -128(%rsp), %r11
    mov %r11, %rax
    ret
END(has_usual_label)

/* As has_usual_label, but its labels read the flags. */
FUNCTION(passes_flags_to_label)
    lea 1f(%rip), %rax
    mov %rax, label(%rip)
    test $1, %dil
    jmp *label(%rip)
1:  mov $0, %eax
    setz %al
    ret
END(passes_flags_to_label)

/* Jumps twice through one table of labels, by x modulo 4. The labels read that index, and the last two
 * entries have the same target. */
FUNCTION(threads_labels)
    ENTER
    lea labels(%rip), %rdx
    mov %edi, %ecx
    and $3, %ecx
    test $4, %dil
    jz 1f
    and $3, %ecx
    jmp *(%rdx,%rcx,8)
1:  and $3, %ecx
    jmp *(%rdx,%rcx,8)
.Lfirst:
    add $0x51, %rcx
.Lsecond:
    add $0x52, %rcx
.Lothers:
    xor %eax, %eax
    add %rcx, %rax
    RETURN
END(threads_labels)
    .pushsection .data.rel.ro, "aw"
    .p2align 3
labels:
    .quad .Lfirst, .Lsecond, .Lothers, .Lothers
    .popsection

FUNCTION(calls_import)
    ENTER
    call labs@PLT
    RETURN
END(calls_import)

/* Calls usual_target unless x is negative. */
FUNCTION(calls_pointer)
    ENTER
    mov %rdi, %rax
    shr $63, %rax
    lea targets(%rip), %rdx
    mov (%rdx,%rax,8), %rcx
    call *%rcx
    RETURN
END(calls_pointer)

FUNCTION(usual_target)
    ENTER
    lea 3(%rdi), %rax
    RETURN
END(usual_target)

FUNCTION(other_target)
    lea 500(%rdi), %rax
    ret
END(other_target)

/* Takes case 2 unless x is negative. */
FUNCTION(has_usual_case)
    ENTER
    mov $2, %ecx
    test %rdi, %rdi
    cmovs %edi, %ecx
    and $3, %ecx
    lea 9f(%rip), %rdx
    movslq (%rdx,%rcx,4), %rax
    add %rdx, %rax
    jmp *%rax
1:  add $11, %rdi
2:  add $13, %rdi
3:  add $17, %rdi
4:  xor %eax, %eax
    add %rdi, %rax
    RETURN
END(has_usual_case)
    .pushsection .rodata
    .p2align 2
9:  .long 1b - 9b, 2b - 9b, 3b - 9b, 4b - 9b
    .popsection

/* Branches to a lone jump, for one x in four. */
FUNCTION(branches_to_jump)
    test $3, %dil
    jz 1f
    ENTER
    mov %rdi, %rax
    RETURN
    .cfi_def_cfa_offset 8
1:  jmp usual_target
END(branches_to_jump)

FUNCTION(calls_leaf)
    ENTER
    call leaf
    RETURN
END(calls_leaf)

FUNCTION(leaf)
    lea 0x1eaf(%rdi), %rax
    ret
END(leaf)

/* The path for three x in four lies behind the other. */
FUNCTION(has_late_hot_path)
    ENTER
    test $3, %dil
    jnz 1f
    mov $0x1111, %eax
    RETURN
1:  mov $0x3333, %eax
    RETURN
END(has_late_hot_path)

/* Only a negative x takes the second path. */
FUNCTION(has_cold_path)
    ENTER
    mov %rdi, %rax
    test %rdi, %rdi
    jns 1f
    add $0xc01d, %rax
1:  RETURN
END(has_cold_path)

/* Two equally hot paths share a short tail, into which only one of them can fall. */
FUNCTION(shares_tail)
    ENTER
    test $1, %dil
    jz 1f
    lea 5(%rdi), %rax
    jmp 2f
1:  lea 7(%rdi), %rax
2:  RETURN
END(shares_tail)

/* The callee runs more instructions than its caller, so by weight alone it comes first. */
FUNCTION(light_caller)
    ENTER
    call heavy_callee
    RETURN
END(light_caller)

FUNCTION(heavy_callee)
    ENTER
    mov %rdi, %rax
    mov $4, %ecx
1:  add %rcx, %rax
    dec %ecx
    jnz 1b
    RETURN
END(heavy_callee)

    .data
    .p2align 3
label:
    .quad 0
targets:
    .quad usual_target, other_target

    .section .note.GNU-stack, "", @progbits
