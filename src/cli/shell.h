/* Quotes words, so that a command line that Graft suggests can be pasted into a shell. */
#pragma once

/* Prints a space, and then the word as bash or zsh would read it back, on one line. */
void print_shell_word(const char *word);
