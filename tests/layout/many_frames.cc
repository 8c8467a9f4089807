// A program with a large .eh_frame, which throws and walks its stack through a function of its own.
#include <cstdio>
#include <execinfo.h>

#define SEPARATE extern "C" __attribute__((noipa))

__asm__(".text; .rept 5000; .cfi_startproc; push %rbx; .cfi_def_cfa_offset 16; pop %rbx; .cfi_def_cfa_offset 8; ret\n"
        ".cfi_endproc; .endr");

#ifdef OWN_FRAMES
extern "C" const unsigned char own_frames[];
#if OWN_FRAMES == 2
const unsigned char *volatile frames_pointer = own_frames;
#else
#define frames_pointer own_frames
#endif
#endif

SEPARATE void innermost()
{
    void *frames[16];
    throw backtrace(frames, 16);
}

SEPARATE void middle()
{
    innermost();
    __asm__ volatile("");
}

int main()
{
    try {
        middle();
    } catch (int depth) {
        printf("caught at depth %d\n", depth);
    }
#ifdef OWN_FRAMES
    printf("the first CIE has the augmentation %s\n", frames_pointer + 9);
#endif
}
