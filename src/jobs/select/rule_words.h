/* Turns a selection back into the options that would make it. */
#pragma once

#include "jobs/select/selection.h"

/* Appends one word for each rule, such as "--function-exclude=^main$", for the caller to free. They come in the order
 * of enum rule_kind, whatever their order on the command line. */
void selection_to_words(const struct selection *selection, text_vector *words);
