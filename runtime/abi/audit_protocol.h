/* Shared by the launcher and its LD_AUDIT library. Freestanding. */
#pragma once

#define STAND_IN_VARIABLE "GRAFT_STAND_INS"

/* If this socket is in the folder, a process sends it the path of each file that has no stand-in, and waits until it
 * is closed. By then the file may have one. Before that, the socket may pass a descriptor for the mirror's root. */
#define STAND_IN_SOCKET_NAME "requests"

/* Each stand-in lies under its original's path, below this folder. */
#define STAND_IN_ROOT_NAME "root"
