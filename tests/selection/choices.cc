/* A function for each rule of selection to tell from the others. All have "pick" in their names, and all run. */
#include "../programs/subject.h"

#include <unistd.h>

static volatile int sink;

#define TWELVE_INSTRUCTIONS() __asm__ volatile(".rept 12; inc %%eax; .endr" ::: "eax", "cc")

#define LARGE_FUNCTION(name)                                                                                           \
    SEPARATE void name()                                                                                               \
    {                                                                                                                  \
        TWELVE_INSTRUCTIONS();                                                                                         \
    }

namespace space
{
LARGE_FUNCTION(pick_mangled)
}

extern "C" {
void pick_elsewhere();

LARGE_FUNCTION(pick_global)
static LARGE_FUNCTION(pick_local);
__attribute__((weak)) LARGE_FUNCTION(pick_weak);
__attribute__((visibility("hidden"))) LARGE_FUNCTION(pick_hidden);
__attribute__((visibility("protected"))) LARGE_FUNCTION(pick_protected);
__attribute__((visibility("internal"))) LARGE_FUNCTION(pick_internal);

SEPARATE void pick_tiny()
{
    sink = 1;
}

SEPARATE void pick_loop()
{
    while (sink)
        sink = sink - 1;
}

SEPARATE void pick_caller()
{
    pick_tiny();
    sink = getppid();
}

SEPARATE void pick_fence()
{
    TWELVE_INSTRUCTIONS();
    __asm__ volatile("lfence");
}
}

int main()
{
    static void (*const volatile all[])() = {space::pick_mangled, pick_elsewhere, pick_global,    pick_local,
                                             pick_weak,           pick_hidden,    pick_protected, pick_internal,
                                             pick_tiny,           pick_loop,      pick_caller,    pick_fence};
    for (auto function : all)
        function();
    return 0;
}
