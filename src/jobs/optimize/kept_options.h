/* Converts the optimizer's settings to and from the words that a bundle keeps, so that `graft refresh` optimizes a
 * later build as the first one was. Each word is an option as on a command line: "--huge-pages" or
 * "--disable-pass=inlining". A new setting needs a line in each direction, or only a row of `switches`. */
#pragma once

#include "jobs/optimize/optimizer.h"

/* Appends a word for each setting that differs from its default. Release them with texts_deinit. */
void settings_to_words(const struct optimizer_settings *settings, text_vector *words);

/* The reverse. The rules go into `selection`, which starts zeroed, borrows the words, and needs selection_deinit even
 * after a failure. An unknown word is an error. */
struct error *settings_from_words(const text_vector *words, struct selection *selection,
                                  struct optimizer_settings *settings);

/* Reads the value of --code-budget. */
struct error *read_code_budget(const char *text, struct layout_options *layout);
