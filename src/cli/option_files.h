/* Reads options from files, as GNU binutils do: a word @FILE stands for the words in that file. */
#pragma once

#include "base/vector.h"

/* Returns the command line with each such word replaced, for the caller to free with texts_deinit. A NULL follows the
 * last word, and is not counted. A word whose file cannot be read stays as it is. */
text_vector expand_option_files(int count, char *const *words);
