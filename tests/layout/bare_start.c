/* A program that needs no library and no relocation, and so runs in any layout, and as an interpreter too. Its status
 * is zero if its zeroed data is zero and can be written. */
static volatile char zeroed[3 * 4096];
static volatile int start_value = 7;

__attribute__((noinline)) static int fill(void)
{
    int sum = start_value;
    for (unsigned i = 0; i < sizeof zeroed; i++) {
        sum += zeroed[i];
        zeroed[i] = 1;
    }
    return sum;
}

__attribute__((force_align_arg_pointer, noreturn)) void start(void)
{
    enum {
        EXIT_GROUP = 231
    };
    __asm__ volatile("syscall" : : "a"(EXIT_GROUP), "D"(fill() - 7));
    __builtin_unreachable();
}
