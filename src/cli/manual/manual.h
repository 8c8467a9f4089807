/* The build's tool that writes the man pages and the completions. Every `print_` function writes to standard output. */
#pragma once

#include "cli/help.h"

/* Escapes what roff would take for its own. */
void print_roff(const char *text, size_t size);
void print_page_head(const char *name, int section);

/* `overview` is the roff that follows the commands and the examples. */
void print_main_page(const char *overview);
void print_command_page(const struct command *command);

/* Appends the names of the functions that a header declares, for the caller to free. */
void list_functions(const char *header, text_vector *names);
void print_library_page(const char *library, const char *header_name, const char *header);

/* Each gives the shell function `_graft_describe`, which that shell's script calls. */
void print_bash_tables(void);
void print_zsh_tables(void);
