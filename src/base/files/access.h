/* Copies a file's access rules: who may use it, and with which privilege it runs. The rules are its owner, group, mode
 * and extended attributes. Rewritten files and stand-ins get those of their originals. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The rules that a copy could not be given, as bits. A different owner or group counts as a loss only where it decides
 * who may read or run the file. */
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

/* Gives the open file `copy`, which must be completely written, the access rules of the open file `original`. Set-ID
 * bits and capabilities are copied only `with_privilege`. Returns the access_loss bits. Whatever is lost, the copy lets
 * no more users in than the original, and runs as no other user or group. */
uint32_t access_copy(int original, int copy, bool with_privilege);

/* Copies the extended attributes that are no access rules, such as user.*. Call it before access_copy, while the copy
 * is still writable. Returns false if one is lost. */
bool access_copy_plain_attributes(int original, int copy);

/* Whether the open file's contents are signed for the kernel's integrity checks. */
bool file_has_ima_signature(int file);

/* Lets the users who may list or traverse the folder `original` do so with the folder `copy`. The copy keeps its owner,
 * and only that user may write to it. */
void access_copy_to_folder(const char *original, const char *copy);

/* Says why the program would run with a privilege that this process lacks, in words for a message: "is set-user-ID" or
 * the like. Returns NULL if it would not. With `for_anyone`, a privilege counts even if this process has it. */
const char *privilege_of_program(const char *path, bool for_anyone);
