/* Takes paths apart and resolves them. A function that returns `char *` allocates it, and the caller frees it. */
#pragma once

/* The part of `path` after its last slash. It points into `path`. */
const char *path_base_name(const char *path);

/* The part of `path` before its last slash; "." if it has none. */
char *path_folder(const char *path);

/* `path` with the current folder in front if it is relative, and without trailing slashes. Links are not followed. */
char *path_absolute(const char *path);

/* The folder in which the file really lies, after following all symbolic links, the file's own included. */
char *path_real_folder(const char *path);

/* The absolute path, with the links and dots in its folder resolved. The file itself need not exist. */
char *path_resolved(const char *path);

/* Where execvp would find the program `name`, or NULL. A name with a slash is a path already, and is copied. */
char *path_search(const char *name);
