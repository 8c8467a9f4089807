/* Takes a stack in each plug-in that it is given, unloads that, and names all stacks at the end. Before that it runs
 * the shell command in the first argument. Each line has a plug-in's address, and the name of its stack frame.
 * An argument that is a folder is entered. */
#include <graft/symbolize.h>
#include <graft/unwind.h>

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_STACKS = 8,
    DEPTH = 3, /* take_stack, the plug-in's function, and main */
};

static struct stack {
    void *frames[DEPTH];
    struct graft_location locations[DEPTH];
} stacks[MAX_STACKS];
static size_t stack_count;

static void take_stack(void)
{
    struct stack *stack = &stacks[stack_count++];
    struct graft_location again[DEPTH];
    errno = EDOM;
    graft_locate(stack->frames, graft_unwind(stack->frames, DEPTH), stack->locations);
    graft_locate(stack->frames, DEPTH, again);
    if (errno != EDOM || again[1].module != stack->locations[1].module || again[0].module != again[2].module)
        abort();
}

static void print_stacks(void)
{
    graft_symbolizer *symbolizer = graft_symbolizer_open_process();
    for (const struct stack *stack = stacks; stack < stacks + stack_count; stack++) {
        size_t count;
        const struct graft_frame *frames =
            graft_symbolize_locations(symbolizer, stack->locations, DEPTH, GRAFT_RETURN_ADDRESSES, &count);
        printf("%p %s:%u %s\n", stack->frames[1], frames[1].function ? frames[1].function : "??", frames[1].line,
               frames[2].function);
    }
    graft_symbolizer_close(symbolizer);
}

int main(int count, char **arguments)
{
    for (int i = 2; i < count && i < MAX_STACKS; i++) {
        if (chdir(arguments[i]) == 0)
            continue;
        void *plugin = dlopen(arguments[i], RTLD_NOW);
        void (*const *entry)(void (*)(void)) = plugin ? dlsym(plugin, "entry") : NULL;
        if (!entry)
            return 1;
        (*entry)(take_stack);
        dlclose(plugin);
    }
    void *nowhere = &count;
    struct graft_location location;
    graft_locate(&nowhere, 1, &location);
    if (location.module || location.offset != (uintptr_t)nowhere || system(arguments[1]) != 0 || chdir("/") != 0)
        return 1;
    print_stacks();
    return 0;
}
