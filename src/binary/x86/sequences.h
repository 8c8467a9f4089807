/* The instruction sequences that Graft inserts: probes, guards, and dispatches through cloned jump tables. Unless
 * its comment says otherwise, a sequence keeps all registers and flags and leaves the red zone alone. None touches a
 * vector register.
 *
 * A "helper" is an entry point of the runtime. Where a sequence "borrows" a register, it is wrapped in:
 *
 *     lea   -128(%rsp), %rsp
 *     push  reg
 *     ...
 *     pop   reg
 *     lea   128(%rsp), %rsp
 */
#pragma once

#include "binary/x86/assemble.h"

enum {
    X86_SAVED_FLAGS_DEPTH = X86_RED_ZONE + 16, /* how far x86_put_save_flags lowers rsp */
    X86_HELPER_CALL_DEPTH = X86_RED_ZONE + 16, /* how far rsp is lowered around a helper that takes a branch's target */
};

/* Saves the status flags on the stack, which stays X86_SAVED_FLAGS_DEPTH lower until they are restored.
 *
 *     lea   -128(%rsp), %rsp
 *     push  %rax
 *     lahf
 *     seto  %al
 *     push  %rax
 *     mov   8(%rsp), %rax
 */
void x86_put_save_flags(struct x86_code *code);

/* Undoes x86_put_save_flags.
 *
 *     pop   %rax
 *     add   $127, %al          overflows if `seto` gave 1
 *     sahf
 *     pop   %rax
 *     lea   128(%rsp), %rsp
 */
void x86_put_restore_flags(struct x86_code *code);

/* Adds one to a counter. Changes X86_OTHER_FLAGS.
 *
 *     incq  counter(%rip)      with a `lock` prefix if `is_atomic`
 */
void x86_put_increment(struct x86_code *code, uint64_t counter, bool is_atomic);

/* Adds one to a counter and keeps the flags. Changes `scratch`, or borrows rax if that is X86_NO_REGISTER.
 *
 *     mov   counter(%rip), scratch
 *     lea   1(scratch), scratch
 *     mov   scratch, counter(%rip)
 */
void x86_put_increment_through(struct x86_code *code, uint64_t counter, uint8_t scratch);

/* Sets the flags by `cmp $value, reg`. */
void x86_put_compare_integer(struct x86_code *code, uint8_t reg, int32_t value);

/* Sets the flags by comparing a register with an address. Borrows rax as `scratch`, or rcx if `reg` is rax.
 *
 *     lea   address(%rip), scratch
 *     cmp   scratch, reg
 */
void x86_put_compare_address(struct x86_code *code, uint8_t reg, uint64_t address);

/* Sets the flags by comparing `reg` plus `distance` with the word at address `word`. It needs no other register.
 *
 *     lea   distance(reg), reg
 *     cmp   word(%rip), reg
 *     lea   -distance(reg), reg
 */
void x86_put_compare_word(struct x86_code *code, uint8_t reg, uint64_t word, int32_t distance);

/* How a guard before an indirect branch gets a register for the address that it compares with. */
enum x86_scratch {
    X86_SCRATCH_NONE,    /* it needs none, since the address is a 32-bit constant */
    X86_SCRATCH_FREE,    /* it may change X86_GUARD_REGISTER */
    X86_SCRATCH_RAX,     /* it may change rax */
    X86_SCRATCH_SPILLED, /* it saves X86_GUARD_REGISTER in the red zone, just below the stack pointer */
    X86_SCRATCH_PUSHED,  /* it pushes X86_GUARD_REGISTER beyond the red zone, which may be in use */
};

enum {
    X86_GUARD_REGISTER = X86_R11 /* it seldom holds anything, so a callee does not stall while it is reloaded */
};

/* The comparison of a guard. Sets the flags by comparing `operand` with `address`, plus the word at `addend` unless
 * that is zero. Only the zero flag is meant to be used.
 *
 *     mov   %r11, -8(%rsp)         only with X86_SCRATCH_SPILLED
 *     lea   address(%rip), %r11    rax in place of r11 with X86_SCRATCH_RAX
 *     add   addend(%rip), %r11     only if there is an addend
 *     cmp   operand, %r11
 *     mov   -8(%rsp), %r11         only with X86_SCRATCH_SPILLED
 *
 * With X86_SCRATCH_PUSHED it opens with `lea -128(%rsp), %rsp; push %r11`, and ends by undoing both.
 * With X86_SCRATCH_NONE it is just `cmpq $address, operand`, and there can be no addend. */
void x86_put_compare_operand(struct x86_code *code, struct x86_operand operand, uint64_t address, uint64_t addend,
                             enum x86_scratch scratch);

/* `call *operand` and `jmp *operand`. */
void x86_put_call_through(struct x86_code *code, struct x86_operand operand);
void x86_put_jump_through(struct x86_code *code, struct x86_operand operand);

/* A gate, which calls `helper` unless the byte at `flag` is set. Changes the flags.
 *
 *         cmpb  $0, flag(%rip)
 *         jne   1f
 *         (x86_put_helper_call with no words)
 *     1:
 */
void x86_put_gate(struct x86_code *code, uint64_t flag, uint64_t helper);

/* `cmpb $0, flag(%rip)`, the first instruction of x86_put_gate. */
void x86_put_test_gate(struct x86_code *code, uint64_t flag);

/* Calls `helper` with the words as arguments on the stack, the last one on top. The step over the red zone is left
 * out if earlier inserted code has made it already.
 *
 *     lea   -128(%rsp), %rsp
 *     push  $word                  for each word
 *     call  helper
 *     lea   128+8*count(%rsp), %rsp
 */
void x86_put_helper_call(struct x86_code *code, const uint32_t *words, size_t count, uint64_t helper);

/* A list of up to six registers for x86_put_log. Each takes four bits, the first lowest. The count starts at bit 32. */
typedef uint64_t x86_log;

enum {
    X86_BORROWED_DEPTH = X86_RED_ZONE + 8, /* how far rsp is lowered while a register is borrowed */
    X86_PROBE_SIB = 0xe5, /* marks each access to the cursor, so that the runtime can find the probes */
};

/* A memory probe, which appends `word` and the registers' values to the thread's buffer. The buffer's write pointer,
 * its "cursor", lies at offset `cursor` from the GS base.
 *
 *     mov   %gs:cursor, scratch
 *     mov   reg, 4+8*i(scratch)    for each register
 *     movl  $word, (scratch)       after the registers, so that a kill leaves no entry half written
 *     lea   4+8*count(scratch), scratch
 *     mov   scratch, %gs:cursor
 *
 * Changes `scratch`. If that is X86_NO_REGISTER it borrows one, and a logged rsp is then X86_BORROWED_DEPTH too low. */
void x86_put_log(struct x86_code *code, int32_t cursor, uint32_t word, x86_log registers, uint8_t scratch);

/* Checks the thread's buffer for room: calls `helper` with `word` unless the cursor has `bit` set. Changes the flags.
 *
 *         testl $bit, %gs:cursor
 *         jne   1f
 *         (x86_put_helper_call with `word`)
 *     1:
 */
void x86_put_cursor_check(struct x86_code *code, int32_t cursor, uint32_t bit, uint32_t word, uint64_t helper);

/* Pushes an address, as a call would push its return address. This overwrites the top word of the red zone.
 *
 *     push  %rax
 *     lea   address(%rip), %rax
 *     xchg  %rax, (%rsp)
 */
void x86_put_push_address(struct x86_code *code, uint64_t address);

/* Tells `helper` where an indirect branch is about to go. `site` is the number by which the runtime knows the
 * branch.
 *
 *     lea   -128(%rsp), %rsp
 *     push  operand                the branch's; 128 is added to an offset from rsp
 *     push  $site
 *     call  helper
 *     lea   144(%rsp), %rsp
 */
void x86_put_report_target(struct x86_code *code, const struct x86_instruction *branch, uint32_t site, uint64_t helper);

/* Lets `helper` redirect an indirect jump from the original to the copy.
 *
 *         lea   -128(%rsp), %rsp
 *         push  operand            the jump's; 128 is added to an offset from rsp
 *         push  $site
 *         call  helper
 *         notrack jmp *8(%rsp)     five bytes, which the helper relies on
 *     1:  lea   144(%rsp), %rsp
 *
 * The helper replaces the pushed target. It puts there either label 1, so that the program's own jump follows, or a
 * landing in the copy, which must itself raise rsp by X86_HELPER_CALL_DEPTH. */
void x86_put_translate_target(struct x86_code *code, const struct x86_instruction *jump, uint32_t site,
                              uint64_t helper);

/* The load of a dispatch, changed to read a cloned table that lies `distance` bytes after the original one. With
 * `entry` for `displacement+distance(base, index, scale)`, it is one of:
 *
 *     movslq entry, loaded             a table of offsets
 *     mov    entry, loaded             a table of pointers
 *     notrack jmp *entry               a table of pointers, if the original jump did its own load
 *
 * With `adds_base`, the clone of a table of pointers holds offsets from the base register. That changes
 * x86_dispatch_temporary too:
 *
 *     mov    entry, temporary
 *     lea    (base, temporary), loaded     into `temporary` if the original jump did its own load, and then:
 *     notrack jmp *temporary
 */
void x86_put_table_load(struct x86_code *code, const struct x86_dispatch *dispatch, int64_t distance, bool adds_base);

/* Counts the case that a dispatch takes, in an array of counters that lies `distance` bytes after its table. Changes
 * X86_OTHER_FLAGS.
 *
 *     incq  displacement+distance(base, index, 8)
 */
void x86_put_increment_by_index(struct x86_code *code, const struct x86_dispatch *dispatch, int64_t distance);
