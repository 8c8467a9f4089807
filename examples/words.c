/* Implements the library of the examples, which counts words, numbers and lines. */
#include "words.h"

#include <ctype.h>
#include <stdbool.h>

void tally_file(FILE *file, struct tally *tally)
{
    bool is_inside = false;
    for (int letter; (letter = getc(file)) != EOF; is_inside = isalnum(letter)) {
        if (letter == '\n')
            tally->lines++;
        else if (!is_inside && isdigit(letter))
            tally->numbers++;
        else if (!is_inside && isalpha(letter))
            tally->words++;
    }
}
