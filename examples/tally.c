/* The program of the examples. It counts words, numbers and lines. Usage: tally FILE... */
#include "words.h"

int main(int count, char **paths)
{
    struct tally tally = {0};
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "r");
        if (!file) {
            perror(paths[i]);
            return 1;
        }
        tally_file(file, &tally);
        fclose(file);
    }
    printf("%zu words, %zu numbers, %zu lines\n", tally.words, tally.numbers, tally.lines);
    return 0;
}
