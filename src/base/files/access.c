/* Copies access rules from one file to another; see the header. ACLs and capabilities are extended attributes. */
#include "base/files/access.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/vector.h"

#include <errno.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACL_ATTRIBUTE "system.posix_acl_access"
#define CAPABILITY_ATTRIBUTE "security.capability"

enum {
    MAX_ACL_ENTRIES = 512,
    READ_AND_RUN = ACL_READ | ACL_EXECUTE,
};

/* As the kernel gives it: the entries are sorted by tag, and then by ID. */
struct acl {
    struct posix_acl_xattr_header header;
    struct posix_acl_xattr_entry entries[MAX_ACL_ENTRIES];
};

static bool has_prefix(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Copies one extended attribute, and returns false if it is lost. Setting a security label is often forbidden where the
 * copy has the right one already, so that case counts as success. */
static bool copy_attribute(int original, int copy, const char *name)
{
    char *value = allocate(2, XATTR_SIZE_MAX);
    char *present = value + XATTR_SIZE_MAX;
    ssize_t size = fgetxattr(original, name, value, XATTR_SIZE_MAX);
    bool is_copied = size < 0 ? errno == ENODATA || errno == ENOTSUP
                              : fsetxattr(copy, name, value, (size_t)size, 0) == 0 ||
                                    (fgetxattr(copy, name, present, XATTR_SIZE_MAX) == size &&
                                     memcmp(value, present, (size_t)size) == 0);
    free(value);
    return is_copied;
}

/* Whether an attribute is a security label that the copy should have. IMA and EVM attributes sign the old contents, and
 * would make the kernel reject the new. Among the user.* attributes, only PaX's flags restrict a program. */
static bool is_label(const char *name)
{
    if (has_prefix(name, "security."))
        return strcmp(name, CAPABILITY_ATTRIBUTE) != 0 && strcmp(name, "security.ima") != 0 &&
               strcmp(name, "security.evm") != 0;
    return strcmp(name, "user.pax.flags") == 0;
}

/* Returns the losses. ACLs are copied only if the copy has the original's group (`has_group`), since an ACL's entry for
 * the owning group would otherwise apply to other people. */
static uint32_t copy_acls_and_labels(int original, int copy, bool has_group)
{
    uint32_t losses = 0;
    char *names = allocate(XATTR_LIST_MAX, 1);
    ssize_t size = flistxattr(original, names, XATTR_LIST_MAX);
    fremovexattr(copy, ACL_ATTRIBUTE); /* it may have inherited one from its folder */
    for (const char *name = names; size > 0 && name < names + size; name += strlen(name) + 1) {
        if (has_prefix(name, "system.") && strstr(name, "acl") && !(has_group && copy_attribute(original, copy, name)))
            losses |= LOST_ACL;
        else if (is_label(name) && !copy_attribute(original, copy, name))
            losses |= LOST_LABEL;
    }
    free(names);
    return losses;
}

bool access_copy_plain_attributes(int original, int copy)
{
    bool has_all = true;
    char *names = allocate(XATTR_LIST_MAX, 1);
    ssize_t size = flistxattr(original, names, XATTR_LIST_MAX);
    for (const char *name = names; size > 0 && name < names + size; name += strlen(name) + 1)
        if (!has_prefix(name, "system.") && !has_prefix(name, "security."))
            has_all &= copy_attribute(original, copy, name);
    free(names);
    return has_all;
}

/* The attribute's first byte is its type. The other types are plain hashes, which the kernel computes anew. */
bool file_has_ima_signature(int file)
{
    const uint8_t signature = 3;
    const uint8_t verity_signature = 6;
    uint8_t *value = allocate(XATTR_SIZE_MAX, 1);
    bool is_signed = fgetxattr(file, "security.ima", value, XATTR_SIZE_MAX) > 0 &&
                     (value[0] == signature || value[0] == verity_signature);
    free(value);
    return is_signed;
}

/* The permission bits that let in nobody whom the original keeps out. A lost ACL may have denied users whom the mode
 * allows, so then only the owner keeps access. If the group differs, a user may move between "group" and "others", so
 * both get only the rights that both had. */
static mode_t safe_permissions(mode_t mode, bool has_group, bool has_lost_acl)
{
    mode_t common = mode >> 3 & mode & S_IRWXO;
    if (has_lost_acl)
        return mode & S_IRWXU;
    return has_group ? mode & ACCESSPERMS : (mode & S_IRWXU) | common << 3 | common;
}

/* The order matters: chown clears the set-ID bits and the capabilities, and an ACL sets the mode. */
uint32_t access_copy(int original, int copy, bool with_privilege)
{
    struct stat wanted;
    struct stat given;
    if (fstat(original, &wanted) != 0)
        return LOST_MODE;
    if (fchown(copy, wanted.st_uid, wanted.st_gid) != 0)
        (void)!fchown(copy, (uid_t)-1, wanted.st_gid);
    if (fstat(copy, &given) != 0)
        return LOST_MODE;
    bool has_owner = given.st_uid == wanted.st_uid;
    bool has_group = given.st_gid == wanted.st_gid;
    uint32_t losses = copy_acls_and_labels(original, copy, has_group);

    mode_t mode = safe_permissions(wanted.st_mode, has_group, losses & LOST_ACL);
    if (with_privilege)
        mode |= wanted.st_mode & ((has_owner ? S_ISUID : 0) | (has_group ? S_ISGID : 0) | S_ISVTX);
    if (fchmod(copy, mode) != 0 || fstat(copy, &given) != 0)
        losses |= LOST_MODE;
    if (with_privilege && !copy_attribute(original, copy, CAPABILITY_ATTRIBUTE))
        losses |= LOST_CAPABILITIES;

    mode_t missing = with_privilege ? wanted.st_mode & ~given.st_mode : 0;
    bool owner_matters = (wanted.st_mode >> 6 ^ wanted.st_mode) & READ_AND_RUN;
    bool group_matters = (wanted.st_mode >> 3 ^ wanted.st_mode) & READ_AND_RUN;
    return losses | (missing & S_ISUID ? LOST_SET_USER_ID : 0) | (missing & S_ISGID ? LOST_SET_GROUP_ID : 0) |
           (!has_owner && owner_matters ? LOST_OWNER : 0) | (!has_group && group_matters ? LOST_GROUP : 0);
}

static int compare_entries(const void *left, const void *right)
{
    const struct posix_acl_xattr_entry *a = left;
    const struct posix_acl_xattr_entry *b = right;
    return a->e_tag != b->e_tag ? compare_u64(a->e_tag, b->e_tag) : compare_u64(a->e_id, b->e_id);
}

/* Reads the entries for named users and for groups, or makes the group's from the mode. Returns how many there are. */
static size_t read_shared_entries(const char *path, const struct stat *status, struct acl *acl)
{
    uint16_t mask = status->st_mode >> 3 & READ_AND_RUN;
    ssize_t size = getxattr(path, ACL_ATTRIBUTE, acl, sizeof *acl);
    if (size <= 0) {
        acl->entries[0] = (struct posix_acl_xattr_entry){ACL_GROUP_OBJ, size < 0 && errno == ERANGE ? 0 : mask};
        return 1;
    }
    size_t count = 0;
    for (size_t i = 0; i < ((size_t)size - sizeof acl->header) / sizeof *acl->entries; i++) {
        struct posix_acl_xattr_entry entry = acl->entries[i];
        entry.e_perm &= mask;
        if (entry.e_tag & (ACL_GROUP_OBJ | ACL_GROUP) || (entry.e_tag == ACL_USER && entry.e_id != status->st_uid))
            acl->entries[count++] = entry;
    }
    return count;
}

/* The original's owner gets an ACL entry instead of owning the copy. As its owner, that user could plant symbolic links
 * in a folder that root is about to use. */
void access_copy_to_folder(const char *original, const char *copy)
{
    struct stat status;
    if (stat(original, &status) != 0)
        return;
    bool has_group = chown(copy, (uid_t)-1, status.st_gid) == 0;
    bool has_acl = getxattr(original, ACL_ATTRIBUTE, NULL, 0) > 0;
    chmod(copy, S_IRWXU | (safe_permissions(status.st_mode, has_group, has_acl) & 0055));
    if (!has_group || (!has_acl && (status.st_uid == geteuid() || (status.st_mode & 0055) == 0055)))
        return;
    struct acl acl = {{POSIX_ACL_XATTR_VERSION}};
    size_t count = read_shared_entries(original, &status, &acl);
    const struct posix_acl_xattr_entry others[] = {
        {ACL_USER_OBJ, READ_AND_RUN | ACL_WRITE},
        {ACL_USER, status.st_mode >> 6 & READ_AND_RUN, status.st_uid},
        {ACL_MASK, READ_AND_RUN},
        {ACL_OTHER, status.st_mode & READ_AND_RUN},
    };
    for (size_t i = 0; i < COUNT_OF(others) && count < MAX_ACL_ENTRIES; i++)
        acl.entries[count++] = others[i];
    qsort(acl.entries, count, sizeof *acl.entries, compare_entries);
    setxattr(copy, ACL_ATTRIBUTE, &acl, sizeof acl.header + count * sizeof *acl.entries, 0);
}

const char *privilege_of_program(const char *path, bool for_anyone)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
        return NULL;
    if ((status.st_mode & S_ISUID) && (for_anyone || status.st_uid != geteuid()))
        return "is set-user-ID";
    if ((status.st_mode & S_ISGID) && (for_anyone || status.st_gid != getegid()))
        return "is set-group-ID";
    return (for_anyone || geteuid()) && getxattr(path, CAPABILITY_ATTRIBUTE, NULL, 0) > 0 ? "has capabilities" : NULL;
}
