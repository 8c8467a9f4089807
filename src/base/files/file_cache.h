/* The user's cache: a folder of bounded size that keeps results which took long to make, each under a hash of all that
 * it was made from.
 *
 * Its entries hold code that will run, so only files that no other user can have written are believed. Any number of
 * processes may use the folder at once, and may be killed at any moment. Nothing here fails: an entry that is missing
 * or damaged is not found, and one that cannot be written is not kept. */
#pragma once

#include "base/buffer.h"
#include "base/sha256.h"

/* Sets the bound, in MiB. Zero turns the cache off. */
#define CACHE_SIZE_VARIABLE "GRAFT_CACHE_MIB"

struct file_cache {
    char *folder;
    uint64_t bound; /* on the size of all entries together, in bytes */
};

/* Finds the folder, and makes it if need be. Returns false if the cache is turned off or cannot be trusted. It needs
 * file_cache_close either way. */
bool file_cache_open(struct file_cache *cache);
void file_cache_close(struct file_cache *cache);

/* Reads an entry into the empty buffer `contents`, and notes that it was used. Returns false if there is none. */
bool file_cache_find(const struct file_cache *cache, const struct sha256 *key, byte_buffer *contents);

/* Adds an entry, and removes the least recently used ones as far as the bound demands. */
void file_cache_add(const struct file_cache *cache, const struct sha256 *key, struct span contents);
