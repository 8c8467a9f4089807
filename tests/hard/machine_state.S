/* Fills every register, the flags and the red zone, runs through each kind of control flow without changing them,
 * and compares. The rounds are many, so that a recording's buffers fill up on the way. With WIDE, the vector
 * registers are those of AVX. */
#include "../programs/functions.inc"

#define ROUNDS 2048
#define GENERAL rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
#define SIXTEEN 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define STATUS_AND_DIRECTION 0xcd5

/* Offsets in a state. */
#define FLAGS 120
#define RED_ZONE 128
#define X87 256
#define VECTORS 320
#ifdef WIDE
#define STATE_SIZE (VECTORS + 16 * 32)
#else
#define STATE_SIZE (VECTORS + 16 * 16)
#endif

.macro load_state
    .irp i, SIXTEEN
#ifdef WIDE
    vmovdqu given + VECTORS + 32 * \i(%rip), %ymm\i
#else
    movdqu given + VECTORS + 16 * \i(%rip), %xmm\i
#endif
    .endr
    .irp i, 7, 6, 5, 4, 3, 2, 1, 0
    fildq given + X87 + 8 * \i(%rip)
    .endr
    save given+FLAGS(%rip)
    popf
    .cfi_adjust_cfa_offset -8
    .set offset, 0
    .irp register, GENERAL
    mov given + offset(%rip), %\register
    .set offset, offset + 8
    .endr
.endm

.macro store_state
    .set offset, 0
    .irp register, GENERAL
    mov %\register, found + offset(%rip)
    .set offset, offset + 8
    .endr
    pushf
    .cfi_adjust_cfa_offset 8
    restore found+FLAGS(%rip)
    cld
    andq $STATUS_AND_DIRECTION, found + FLAGS(%rip)
    .irp i, 0, 1, 2, 3, 4, 5, 6, 7
    fistpq found + X87 + 8 * \i(%rip)
    .endr
    .irp i, SIXTEEN
#ifdef WIDE
    vmovdqu %ymm\i, found + VECTORS + 32 * \i(%rip)
#else
    movdqu %xmm\i, found + VECTORS + 16 * \i(%rip)
#endif
    .endr
.endm

.macro borrow register
    mov %\register, kept_\register(%rip)
.endm

.macro give_back register
    mov kept_\register(%rip), %\register
.endm

/* Each branch is taken in some rounds, and each edge leads through a block of its own. */
.macro branch_on_all
    .irp condition, o, c, z, s, p, l, a
    j\condition 1f
    nop
1:
    .endr
.endm

/* Leaves rcx at 0 or 1, and rdx at the table, without a change to the flags. */
.macro choose_entry table
    borrow rcx
    borrow rdx
    mov $0, %ecx
    setc %cl
    mov chosen_\table(%rip), %rdx
    jp 1f
    lea \table(%rip), %rdx
1:
.endm

.macro rejoin label
    give_back rcx
    give_back rdx
    jmp \label
.endm

function fills_red_zone
    borrow rcx
    .irp i, SIXTEEN
    mov given + RED_ZONE + 8 * \i(%rip), %rcx
    mov %rcx, 8 * \i - 128(%rsp)
    .endr
    give_back rcx
    branch_on_all

    /* The base is not proven, so a copy checks it, and in some rounds falls back on the old table. */
    choose_entry pointers
    jmp *(%rdx,%rcx,8)
.Lfirst_pointer: rejoin 2f
.Lsecond_pointer: rejoin 2f
.Lthird_pointer: rejoin 2f

2:  choose_entry offsets
    movslq (%rdx,%rcx,4), %rcx
    lea (%rdx,%rcx), %rcx
    jmp *%rcx
.Lfirst_offset: rejoin 3f
.Lsecond_offset: rejoin 3f

3:  jmp *label(%rip)
.Llabel:
    jz passes_on
    js reads_red_zone
    jmp *next_function(%rip)
end fills_red_zone

/* It has only tail calls, and its caller's data is still below the stack pointer. */
function passes_on
    branch_on_all
    jmp reads_red_zone
end passes_on

function reads_red_zone
    borrow rcx
    .irp i, SIXTEEN
    mov 8 * \i - 128(%rsp), %rcx
    mov %rcx, found + RED_ZONE + 8 * \i(%rip)
    .endr
    give_back rcx
    ret
end reads_red_zone

function leaf
    branch_on_all
    ret
end leaf

/* A system call changes only rax, rcx and r11. */
function calls_kernel
    borrow rax
    borrow rcx
    borrow r11
    mov $24, %eax /* sched_yield */
    syscall
    give_back rax
    give_back rcx
    give_back r11
    ret
end calls_kernel

function runs_round
    load_state
    call leaf
    call *leaf_pointer(%rip)
    call fills_red_zone
    jno 1f
    jnc 1f
    jnz 1f
    call calls_kernel
1:  store_state
    ret
end runs_round

function chooses_state
    lea given(%rip), %rdi
    mov seed(%rip), %rax
    movabs $0x9e3779b97f4a7c15, %rdx
    mov $STATE_SIZE / 8, %ecx
1:  imul %rdx, %rax
    rol $23, %rax
    add %rdx, %rax
    stosq
    dec %ecx
    jnz 1b
    mov %rax, seed(%rip)
    andq $STATUS_AND_DIRECTION, given + FLAGS(%rip)
    ret
end chooses_state

/* Traps at the first difference. */
function keeps_state
    .irp register, rbx, rbp, r12, r13, r14, r15
    save %\register
    .endr
    save $ROUNDS/8
1:  call chooses_state
    call runs_round
    lea given(%rip), %rsi
    lea found(%rip), %rdi
    mov $STATE_SIZE / 8, %ecx
    repe cmpsq
    je 2f
    ud2
2:  decq (%rsp)
    jnz 1b
    restore %rax
    .irp register, r15, r14, r13, r12, rbp, rbx
    restore %\register
    .endr
    mov found(%rip), %rax
    ret
end keeps_state

/* The carry, and then the overflow, live from one round of a loop to the next. */
function adds_long_numbers
    lea given(%rip), %rsi
    mov $15, %ecx
    xor %eax, %eax
1:  adc (%rsi), %rax
    lea 8(%rsi), %rsi
    dec %ecx
    jnz 1b
    adc %rax, %rax
    jmp 2f
2:  cmovo %rdi, %rax
    jo 3f
    cmovs %rcx, %rax
3:  ret
end adds_long_numbers

    .section .rodata
    .p2align 2
offsets: .long .Lfirst_offset - offsets, .Lsecond_offset - offsets
other_offsets: .long .Lsecond_offset - other_offsets, .Lfirst_offset - other_offsets

    .section .data.rel.ro, "aw"
    .p2align 3
pointers: .quad .Lfirst_pointer, .Lsecond_pointer, 0
other_pointers: .quad .Lthird_pointer, .Lfirst_pointer

    .data
    .p2align 3
chosen_pointers: .quad other_pointers
chosen_offsets: .quad other_offsets
label: .quad .Llabel
next_function: .quad passes_on
leaf_pointer: .quad leaf
seed: .quad 1
    .irp register, rax, rcx, rdx, r11
kept_\register: .quad 0
    .endr
given: .zero STATE_SIZE
found: .zero STATE_SIZE

cases keeps_state, adds_long_numbers
