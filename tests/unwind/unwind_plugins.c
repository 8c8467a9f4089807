/* Loads each library in turn, takes a stack through it, and unloads it. Prints where the library's frame was, how the
 * walk ended, and whether it used frame pointers. With SHOW_MISSES set, it ends with the misses of the cache. */
#include "libgcc_stack.h"

#include <dlfcn.h>

static void *volatile outer_return_address;

static void take_stack(void)
{
    void *frames[MAX_FRAMES];
    compare_stacks(NULL);
    struct graft_unwind_result result = graft_unwind_detailed(NULL, frames, NULL, MAX_FRAMES);
    bool is_whole = result.end == GRAFT_UNWIND_COMPLETE;
    require(!is_whole || frames[3] == outer_return_address, "no frame is missed");
    printf("%p %s %s\n", frames[1], is_whole ? "whole" : "cut", result.used_frame_pointers ? "guessed" : "read");
}

SEPARATE static void call_into(void (*const *entry)(void (*)(void)))
{
    outer_return_address = __builtin_return_address(0);
    (*entry)(take_stack);
    BARRIER();
}

int main(int count, char **words)
{
    for (int i = 1; i < count; i++) {
        void *library = dlopen(words[i], RTLD_NOW);
        require(library, words[i]);
        call_into(dlsym(library, "entry"));
        dlclose(library);
    }
    if (getenv("SHOW_MISSES"))
        printf("%llu misses\n", (unsigned long long)graft_unwind_get_statistics().misses);
}
