/* Pairs the files of two recordings by ever weaker signs, and gives each function its key. */
#include "report/diff/pairing.h"

#include "base/files/file.h"
#include "base/numbers.h"
#include "report/json.h"
#include "report/names.h"

#include <string.h>
#include <xxhash.h>

/* What the signs look at in a file. */
struct candidate {
    const struct tree_module *module;
    json_t *path;     /* as the report spells it */
    struct map names; /* the hashes of its functions' names */
    bool is_paired;
};

typedef VECTOR(struct candidate) candidate_vector;

/* Says how surely two files are the same one; zero if this sign does not show it. */
typedef uint64_t sign(const struct candidate *old, const struct candidate *new);

bool is_unnamed(struct function_identity function)
{
    char *name = readable_name(NULL, function.address);
    bool is_same = strcmp(name, function.name) == 0;
    free(name);
    return is_same;
}

/* Hashes a name without the parts that change from build to build: `.isra.0` and its kin, which a demangled name has
 * as ` [clone .isra.0]`, and Rust's `::h` with a hash. */
static uint64_t hash_lasting_name(const char *name, uint64_t seed)
{
    static const char *const suffixes[] = {" [clone .",  ".isra.",      ".constprop.", ".part.",
                                           ".lto_priv.", ".localalias", ".llvm.",      ".__uniq."};
    const size_t rust_hash_length = strlen("::h0123456789abcdef");
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = memmem(name, length, suffixes[i], strlen(suffixes[i]));
        length = suffix ? (size_t)(suffix - name) : length;
    }
    const char *hash = length > rust_hash_length ? name + length - rust_hash_length : "";
    if (strncmp(hash, "::h", 3) == 0 && strspn(hash + 3, "0123456789abcdef") == rust_hash_length - 3)
        length -= rust_hash_length;
    return XXH3_64bits_withSeed(name, length, seed) >> 1;
}

static uint64_t has_same_build(const struct candidate *old, const struct candidate *new)
{
    return old->module->id.size && build_ids_equal(&old->module->id, &new->module->id);
}

static uint64_t has_same_path(const struct candidate *old, const struct candidate *new)
{
    return json_equal(old->path, new->path) != 0;
}

static uint64_t has_same_file_name(const struct candidate *old, const struct candidate *new)
{
    return strcmp(path_base_name(old->module->path), path_base_name(new->module->path)) == 0;
}

/* A name less the version in it: libz of libz.so.1.3, and python of python3.11. */
static size_t stem_length(const char *name)
{
    return strcspn(name, ".0123456789");
}

static uint64_t has_same_stem(const struct candidate *old, const struct candidate *new)
{
    const char *old_name = path_base_name(old->module->path);
    const char *new_name = path_base_name(new->module->path);
    size_t length = stem_length(old_name);
    return length && length == stem_length(new_name) && strncmp(old_name, new_name, length) == 0;
}

static uint64_t count_shared_names(const struct candidate *old, const struct candidate *new)
{
    uint64_t count = 0;
    uint64_t unused;
    map_for_each (bucket, &old->names)
        count += map_find(&new->names, bucket->key_plus_one - 1, &unused);
    return count;
}

static candidate_vector list_candidates(const struct diff_side *side)
{
    candidate_vector candidates = {0};
    json_t *numbers = json_object();
    vector_for_each (module, &side->tree.modules) {
        vector_push(&candidates, (struct candidate){module, json_text(module->path)});
        json_object_set_new(numbers, json_string_value(vector_last(&candidates)->path), json_count(candidates.count));
    }
    for (size_t i = 0; i < json_array_size(side_rows(side)); i++) {
        struct function_identity function = identity_of_row(json_array_get(side_rows(side), i));
        int64_t number = number_at(numbers, function.module);
        /* Every file has start-up code, whose names begin with an underscore. */
        if (number && candidates.items && function.name[0] != '_' && !is_unnamed(function))
            map_at(&candidates.items[number - 1].names, hash_lasting_name(function.name, 0));
    }
    json_decref(numbers);
    return candidates;
}

/* Either candidate may be NULL. */
static void add_pair(struct pairing *pairing, struct candidate *old, struct candidate *new)
{
    struct candidate *const candidates[SIDES] = {old, new};
    struct module_pair pair = {0};
    for (enum side side = 0; side < SIDES; side++) {
        if (!candidates[side])
            continue;
        const char *path = json_string_value(candidates[side]->path);
        candidates[side]->is_paired = true;
        pair.modules[side] = candidates[side]->module;
        if (!json_object_get(pairing->pair_numbers[side], path))
            json_object_set_new(pairing->pair_numbers[side], path, json_count(pairing->pairs.count));
    }
    vector_push(&pairing->pairs, pair);
}

static void pair_by_sign(struct pairing *pairing, const candidate_vector candidates[SIDES], sign *score_of)
{
    vector_for_each (old, &candidates[SIDE_OLD]) {
        struct candidate *best = NULL;
        uint64_t best_score = 0;
        vector_for_each (new, &candidates[SIDE_NEW]) {
            uint64_t score = old->is_paired || new->is_paired ? 0 : score_of(old, new);
            if (score > best_score) {
                best = new;
                best_score = score;
            }
        }
        if (best)
            add_pair(pairing, old, best);
    }
}

/* The side's only unpaired file; NULL if it has none or several. */
static struct candidate *last_candidate(const candidate_vector *candidates)
{
    struct candidate *last = NULL;
    size_t count = 0;
    vector_for_each (candidate, candidates) {
        last = candidate->is_paired ? last : candidate;
        count += !candidate->is_paired;
    }
    return count == 1 ? last : NULL;
}

void pairing_init(const struct diff_side sides[SIDES], struct pairing *pairing)
{
    static sign *const signs[] = {has_same_build, has_same_path, has_same_file_name, count_shared_names, has_same_stem};
    candidate_vector candidates[SIDES] = {list_candidates(&sides[SIDE_OLD]), list_candidates(&sides[SIDE_NEW])};
    *pairing = (struct pairing){.pair_numbers = {json_object(), json_object()}};
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        pair_by_sign(pairing, candidates, signs[i]);
    if (last_candidate(&candidates[SIDE_OLD]) && last_candidate(&candidates[SIDE_NEW]))
        add_pair(pairing, last_candidate(&candidates[SIDE_OLD]), last_candidate(&candidates[SIDE_NEW]));
    for (enum side side = 0; side < SIDES; side++) {
        vector_for_each (candidate, &candidates[side]) {
            if (!candidate->is_paired)
                add_pair(pairing, side == SIDE_OLD ? candidate : NULL, side == SIDE_NEW ? candidate : NULL);
            json_decref(candidate->path);
            map_deinit(&candidate->names);
        }
        vector_deinit(&candidates[side]);
    }
}

void pairing_deinit(struct pairing *pairing)
{
    vector_for_each (pair, &pairing->pairs)
        map_deinit(&pair->new_addresses);
    vector_deinit(&pairing->pairs);
    for (enum side side = 0; side < SIDES; side++)
        json_decref(pairing->pair_numbers[side]);
}

bool pair_spans_builds(const struct module_pair *pair)
{
    return pair->modules[SIDE_OLD] && pair->modules[SIDE_NEW] &&
           !build_ids_equal(&pair->modules[SIDE_OLD]->id, &pair->modules[SIDE_NEW]->id);
}

const struct module_pair *pair_of_function(const struct pairing *pairing, enum side side,
                                           struct function_identity function)
{
    const json_t *number = json_object_get(pairing->pair_numbers[side], function.module);
    return number ? &pairing->pairs.items[json_integer_value(number)] : NULL;
}

uint64_t pairing_key(const struct pairing *pairing, enum side side, struct function_identity function)
{
    const struct module_pair *pair = pair_of_function(pairing, side, function);
    const uint64_t seed = pair ? (uint64_t)(pair - pairing->pairs.items) + 1 : 0;
    if (!pair || (pair_spans_builds(pair) && !is_unnamed(function)))
        return hash_lasting_name(function.name, seed);
    if (!pair_spans_builds(pair)) /* inlined functions may share their host's address */
        return hash_lasting_name(function.name, seed << 48 ^ function.address);
    uint64_t place[] = {side, function.address};
    if (side == SIDE_OLD && map_find(&pair->new_addresses, function.address, &place[1]))
        place[0] = SIDE_NEW;
    return XXH3_64bits_withSeed(place, sizeof place, seed) >> 1;
}
