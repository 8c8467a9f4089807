/* Says which release of Graft this is, for the files that record who made them. */
#pragma once

/* As `graft --version` prints it, without the program's name. */
extern const char graft_version[];
