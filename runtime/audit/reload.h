/* Starts a program's stand-in without an exec. The kernel has started the original, so /proc/self/exe names that, and
 * the program finds its libraries and data beside it, though no namespace or mirror is involved. */
#pragma once

/* Maps the program at `path` and a fresh copy of its loader, and enters that loader with the stack that the kernel
 * made. It is for an LD_AUDIT library's constructor, which runs before any of the original's code. It returns if the
 * process was started in this way already, or if it cannot be; the original then runs. */
void reload_program(const char *path, char **arguments, char **environment);
