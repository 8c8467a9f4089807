/* Who may use a file, and with which privilege it runs: its owner, group, mode and extended attributes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a copy could not be given. An owner or a group counts only where it decides who may read or run the file. */
enum access_loss {
    LOST_OWNER = 1 << 0,
    LOST_GROUP = 1 << 1,
    LOST_SET_USER_ID = 1 << 2,
    LOST_SET_GROUP_ID = 1 << 3,
    LOST_CAPABILITIES = 1 << 4,
    LOST_ACL = 1 << 5,
    LOST_LABEL = 1 << 6, /* of SELinux or the like */
    LOST_MODE = 1 << 7,
};

/* Gives the open file `copy`, which must be completely written, the access rules of `original`, and returns the losses.
 * Whatever is lost, the copy lets no more users in than the original, and runs as no other user or group. */
uint32_t access_copy(int original, int copy, bool with_privilege);

/* Lets those users list or pass the folder `copy` who may do so with `original`. Only its owner, who stays the same,
 * may write there. */
void access_copy_to_folder(const char *original, const char *copy);

/* "is set-user-ID" or the like, if the program would run with a privilege that this process lacks, or with
 * `for_anyone` that some user lacks; or NULL. */
const char *privilege_of_program(const char *path, bool for_anyone);
