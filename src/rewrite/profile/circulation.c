/* Starts from any flow that is conserved, and then only moves flow round cycles, a Newton step at a time. Each cycle
 * is one arc and a path in a spanning tree. The tree takes the arcs with the most flow, whose terms of the sum
 * change the least, so the cycles hardly disturb one another. */
#include "rewrite/profile/circulation.h"

#include "base/groups.h"
#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <string.h>

enum {
    MAX_TREES = 16,     /* how many spanning trees are tried before the result is taken as it is */
    SWEEPS_OF_TREE = 3, /* passes over all the cycles of one tree */
};

/* The pull and the cost of an arc that is added to connect a node. */
static const double FAINT_PULL = 1e-3;
static const double FAINT_COST = 1e3;
static const double LONGEST_STEP = 0.75;     /* as a share of the least flow that the step lowers */
static const double CONVERGED_CHANGE = 0.02; /* a sweep whose relative changes are all below this ends the work */

/* The tree of a breadth-first search from node zero. */
struct tree {
    uint32_t *arcs;     /* by node: the one that led there */
    uint32_t *depths;   /* by node; zero if it was not reached */
    index_vector order; /* the nodes in the order in which they were reached */
};

enum direction {
    FORWARD = 1,
    BACKWARD = 2,
};

struct network {
    arc_vector *arcs;
    uint32_t node_count;
    index_vector chains; /* for each arc: the index in `joined` of the chain that it belongs to */
    arc_vector joined;   /* one arc for each chain of arcs with no fork between them */
};

static uint32_t other_end(const struct arc *arc, uint32_t node)
{
    return arc->from == node ? arc->to : arc->from;
}

static void tree_deinit(struct tree *tree)
{
    free(tree->arcs);
    free(tree->depths);
    vector_deinit(&tree->order);
}

/* Searches along the arcs in these `directions`. If `chosen` is given, it uses only the arcs that are true there.
 * Otherwise it appends an arc between node zero and each node that it would miss. */
static struct tree search(arc_vector *arcs, uint32_t node_count, uint32_t directions, const bool *chosen)
{
    struct tree tree = {allocate(node_count, sizeof *tree.arcs), allocate(node_count, sizeof *tree.depths)};
    uint32_t *first = allocate(node_count, sizeof *first); /* by node: a list of the arcs' ends there, each plus one */
    uint32_t *next = allocate(2 * arcs->count, sizeof *next);
    for (uint32_t end = 2 * (uint32_t)arcs->count; end-- > 0;) {
        uint32_t *list = &first[end % 2 ? arcs->items[end / 2].to : arcs->items[end / 2].from];
        if ((directions >> end % 2 & 1) && (!chosen || chosen[end / 2])) {
            next[end] = *list;
            *list = end + 1;
        }
    }
    vector_push(&tree.order, 0);
    tree.depths[0] = 1;
    for (uint32_t done = 0, missed = 0; done < tree.order.count; done++) {
        uint32_t node = tree.order.items[done];
        for (uint32_t end = first[node]; end; end = next[end - 1]) {
            uint32_t other = other_end(&arcs->items[(end - 1) / 2], node);
            if (tree.depths[other])
                continue;
            tree.arcs[other] = (end - 1) / 2;
            tree.depths[other] = tree.depths[node] + 1;
            vector_push(&tree.order, other);
        }
        while (missed < node_count && tree.depths[missed])
            missed++;
        if (chosen || done + 1 < tree.order.count || missed == node_count)
            continue;
        tree.arcs[missed] = (uint32_t)arcs->count;
        tree.depths[missed] = 2;
        vector_push(&tree.order, missed);
        vector_push(arcs, (struct arc){directions == FORWARD ? 0 : missed, directions == FORWARD ? missed : 0,
                                       FAINT_PULL, FAINT_COST});
    }
    free(first);
    free(next);
    return tree;
}

/* For each arc, sends one unit of flow from node zero to its start (FORWARD), or from its end to node zero
 * (BACKWARD). */
static void feed(arc_vector *arcs, uint32_t node_count, enum direction direction)
{
    struct tree tree = search(arcs, node_count, direction, NULL);
    double *needs = allocate(node_count, sizeof *needs);
    vector_for_each (arc, arcs)
        needs[direction == FORWARD ? arc->from : arc->to]++;
    for (size_t i = tree.order.count; i-- > 1;) {
        uint32_t node = tree.order.items[i];
        struct arc *arc = &arcs->items[tree.arcs[node]];
        arc->flow += needs[node];
        needs[other_end(arc, node)] += needs[node];
    }
    free(needs);
    tree_deinit(&tree);
}

/* Gives every arc a flow above zero that is conserved, scaled to about the size of the result. */
static void start_flow(arc_vector *arcs, uint32_t node_count)
{
    for (enum direction direction = FORWARD; direction <= BACKWARD; direction++) {
        struct tree tree = search(arcs, node_count, direction, NULL); /* for the arcs that it adds */
        tree_deinit(&tree);
    }
    feed(arcs, node_count, FORWARD);
    feed(arcs, node_count, BACKWARD);
    double pull = 0;
    double cost = 0;
    vector_for_each (arc, arcs) {
        pull += arc->pull;
        cost += arc->cost * ++arc->flow;
    }
    vector_for_each (arc, arcs)
        arc->flow *= fmax(pull, FAINT_PULL) / fmax(cost, 1);
}

/* Arcs in a row with no fork between them must have the same flow, so each such chain is solved as one arc. */
static void join_chains(struct network *network)
{
    const arc_vector *arcs = network->arcs;
    uint32_t *degrees = allocate(network->node_count, sizeof *degrees);
    uint32_t *leaving = allocate(network->node_count, sizeof *leaving);
    degrees[0] = 1;
    for (uint32_t i = 0; i < arcs->count; i++) {
        degrees[arcs->items[i].from]++;
        degrees[arcs->items[i].to]++;
        leaving[arcs->items[i].from] = i;
        vector_push(&network->chains, 0);
    }
    for (uint32_t i = 0; i < arcs->count; i++) {
        struct arc chain = {arcs->items[i].from, .flow = arcs->items[i].flow};
        if (degrees[chain.from] == 2)
            continue;
        for (uint32_t link = i; link != NO_INDEX; link = degrees[chain.to] == 2 ? leaving[chain.to] : NO_INDEX) {
            chain.to = arcs->items[link].to;
            chain.pull += arcs->items[link].pull;
            chain.cost += arcs->items[link].cost;
            network->chains.items[link] = (uint32_t)network->joined.count;
        }
        vector_push(&network->joined, chain);
    }
    free(degrees);
    free(leaving);
}

/* Chooses a maximum spanning tree by flow, with Kruskal's algorithm. */
static void choose_fullest(const arc_vector *arcs, uint32_t node_count, bool *chosen)
{
    struct ranked_arc {
        uint64_t flow; /* doubles above zero sort as their bits do */
        uint32_t number;
    };
    VECTOR(struct ranked_arc) ranking = {0};
    uint32_t *groups = groups_create(node_count);
    for (uint32_t i = 0; i < arcs->count; i++) {
        vector_push(&ranking, (struct ranked_arc){0, i});
        memcpy(&vector_last(&ranking)->flow, &arcs->items[i].flow, sizeof(double));
    }
    vector_sort_by_key(&ranking);
    for (size_t i = ranking.count; i-- > 0;) {
        uint32_t number = ranking.items[i].number;
        chosen[number] = groups_join(groups, arcs->items[number].from, arcs->items[number].to);
    }
    free(groups);
    vector_deinit(&ranking);
}

struct cycle_member {
    struct arc *arc;
    double sign; /* 1 if the arc runs in the cycle's direction, else -1 */
};

typedef VECTOR(struct cycle_member) cycle_vector;

/* Gives `closing`, which is not in the tree, and then the tree's arcs between its two ends. */
static void find_cycle(const arc_vector *arcs, const struct tree *tree, struct arc *closing, cycle_vector *cycle)
{
    cycle->count = 0;
    vector_push(cycle, (struct cycle_member){closing, 1});
    for (uint32_t ahead = closing->to, behind = closing->from; ahead != behind;) {
        uint32_t *deeper = tree->depths[ahead] >= tree->depths[behind] ? &ahead : &behind;
        struct arc *arc = &arcs->items[tree->arcs[*deeper]];
        vector_push(cycle, (struct cycle_member){arc, (arc->from == *deeper) == (deeper == &ahead) ? 1 : -1});
        *deeper = other_end(arc, *deeper);
    }
}

/* Moves flow round the cycle by one Newton step. Returns the change, as a share of the closing arc's flow. */
static double improve_cycle(const cycle_vector *cycle)
{
    double slope = 0;
    double curvature = 0;
    double room[2] = {INFINITY, INFINITY}; /* to lower the flow, and to raise it */
    vector_for_each (member, cycle) {
        double inverse = 1 / member->arc->flow;
        double *least = &room[member->sign < 0];
        slope += member->sign * (member->arc->cost - member->arc->pull * inverse);
        curvature += (fabs(member->arc->pull) + FAINT_PULL) * inverse * inverse;
        *least = member->arc->flow < *least ? member->arc->flow : *least;
    }
    double step = fmin(fmax(-slope / curvature, -LONGEST_STEP * room[0]), LONGEST_STEP * room[1]);
    vector_for_each (member, cycle)
        member->arc->flow += member->sign * step;
    return fabs(step) / cycle->items[0].arc->flow;
}

static void improve(arc_vector *arcs, uint32_t node_count)
{
    bool *chosen = allocate(arcs->count, sizeof *chosen);
    cycle_vector cycle = {0};
    bool has_converged = false;
    for (uint32_t trees = 0; trees < MAX_TREES && !has_converged; trees++) {
        choose_fullest(arcs, node_count, chosen);
        struct tree tree = search(arcs, node_count, FORWARD | BACKWARD, chosen);
        for (uint32_t sweep = 0; sweep < SWEEPS_OF_TREE; sweep++) {
            has_converged = true;
            for (uint32_t i = 0; i < arcs->count; i++) {
                if (chosen[i])
                    continue;
                find_cycle(arcs, &tree, &arcs->items[i], &cycle);
                has_converged &= improve_cycle(&cycle) < CONVERGED_CHANGE;
            }
        }
        tree_deinit(&tree);
    }
    vector_deinit(&cycle);
    free(chosen);
}

void circulate(arc_vector *arcs, uint32_t node_count)
{
    struct network network = {arcs, node_count};
    start_flow(arcs, node_count);
    join_chains(&network);
    if (network.joined.items)
        improve(&network.joined, node_count);
    for (size_t i = 0; network.joined.items && i < arcs->count; i++)
        arcs->items[i].flow = network.joined.items[network.chains.items[i]].flow;
    vector_deinit(&network.chains);
    vector_deinit(&network.joined);
}
