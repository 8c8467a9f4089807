#!/usr/bin/env bash
# The bytes that are read and written for each allocation site are those that valgrind's DHAT counts.
. "$(dirname "$0")/../lib/data.sh"

cat >tree.c <<'C'
#include <stdlib.h>
struct node { struct node *sides[2]; int *values, count, key; };
static void add(struct node **place, int key, int value) {
    while (*place && (*place)->key != key) place = &(*place)->sides[key > (*place)->key];
    if (!*place) (*place = calloc(1, sizeof **place))->key = key;
    (*place)->values = realloc((*place)->values, ++(*place)->count * sizeof value);
    (*place)->values[(*place)->count - 1] = value;
}
static int drain(struct node *node) {
    int sum = node ? drain(node->sides[0]) + drain(node->sides[1]) : 0;
    for (int i = 0; node && i < node->count; i++) sum += node->values[i];
    if (node) free(node->values);
    free(node);
    return sum;
}
int main(void) {
    short *keys = malloc(999 * sizeof *keys);
    for (int round = 0; round < 3; round++) {
        struct node *root = NULL;
        for (int i = 0; i < 999; i++) add(&root, keys[i] = rand() % 200, i);
        if (drain(root) != 499 * 999) return keys[round];
    }
}
C
gcc -O1 -g tree.c -o tree
valgrind -q --tool=dhat --dhat-out-file=dhat.json ./tree
by_data --in tree -- ./tree
expect_as_dhat '^tree.c' 3
