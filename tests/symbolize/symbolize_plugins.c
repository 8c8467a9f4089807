/* Follows its arguments: `load PATH` unloads the last library and loads this one, `show` names the library's frame
 * and its own, `cd FOLDER` goes there, and `run COMMAND` runs that. */
#include "../programs/subject.h"

#include <dlfcn.h>
#include <graft/symbolize.h>
#include <graft/unwind.h>
#include <unistd.h>

static graft_symbolizer *symbolizer;

static void show(void)
{
    void *frames[2];
    size_t count = graft_unwind(frames, 2);
    uint64_t addresses[] = {(uint64_t)frames[0], (uint64_t)frames[1], (uint64_t)&count};
    const struct graft_frame *found = graft_symbolize(symbolizer, addresses, 3, GRAFT_RETURN_ADDRESSES, &count);
    require(count == 3 && found[2].index == 2 && !found[2].module && !found[2].function, "the stack is in no module");
    printf("%p", frames[1]);
    for (size_t i = 0; i < 2; i++)
        printf(" %s:%u", found[i].function ? found[i].function : "?", found[i].line);
    putchar('\n');
}

int main(int count, char **words)
{
    void *library = NULL;
    symbolizer = graft_symbolizer_open_process();
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "load") == 0) {
            require(!library || dlclose(library) == 0, "dlclose");
            library = dlopen(words[++i], RTLD_NOW);
            require(library, words[i]);
        } else if (strcmp(words[i], "show") == 0) {
            void (*const *entry)(void (*)(void)) = dlsym(library, "entry");
            (*entry)(show);
        } else {
            bool is_move = strcmp(words[i++], "cd") == 0;
            require((is_move ? chdir(words[i]) : system(words[i])) == 0, words[i]);
        }
    }
    graft_symbolizer_close(symbolizer);
}
