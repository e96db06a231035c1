#include "types/symbols/deduction.h"

#include "types/symbols/bounds.h"
#include "types/symbols/consequences.h"
#include "types/symbols/simplify.h"

enum { MOST_SYMBOLS = 12, FARTHEST_EDGE = 1 << 24 };

typedef struct requirement {
    refutation *fails;
    tinfer_dim left, right;
} requirement;

/* Whether it fails wherever the symbol is at most `edge`, or with `from_above` at least that. */
static bool fails_beyond(symbol_table *symbols, requirement needed, tinfer_dim symbol, int64_t edge,
                         bool from_above)
{
    size_t facts = symbols->fact_count;
    bool fails =
        assume_at_most(symbols, from_above ? edge : symbol, from_above ? symbol : edge) ==
            VERDICT_YES &&
        needed.fails(symbols, simplified(symbols, needed.left), simplified(symbols, needed.right));

    keep_facts(symbols, facts);
    return fails;
}

/* The first value at which fails_beyond gives `from_above`. It does so at the last of `bounds`. */
static int64_t find_edge(symbol_table *symbols, requirement needed, tinfer_dim symbol, range bounds,
                         bool from_above)
{
    while (bounds.least < bounds.most) {
        int64_t middle = bounds.least + (bounds.most - bounds.least) / 2;

        /* Edges are mostly small. */
        if (bounds.least >= 0 && middle > 2 * bounds.least)
            middle = 2 * bounds.least;
        if (fails_beyond(symbols, needed, symbol, middle, from_above) == from_above)
            bounds.most = middle;
        else
            bounds.least = middle + 1;
    }
    return bounds.least;
}

/* A requirement that fails throughout tells nothing of this symbol. */
static void narrow_symbol(symbol_table *symbols, requirement needed, tinfer_dim symbol)
{
    range bounds = dim_range(symbols, symbol);

    if (bounds.least < -FARTHEST_EDGE || bounds.least >= FARTHEST_EDGE ||
        bounds.least >= bounds.most)
        return;
    if (bounds.most > FARTHEST_EDGE)
        bounds.most = FARTHEST_EDGE;
    if (fails_beyond(symbols, needed, symbol, bounds.least, false)) {
        if (fails_beyond(symbols, needed, symbol, bounds.most, false))
            return;
        bounds.least = find_edge(symbols, needed, symbol, bounds, false);
        assume_at_most(symbols, bounds.least, symbol);
    }
    if (!fails_beyond(symbols, needed, symbol, bounds.most, true))
        return;
    bounds.most = find_edge(symbols, needed, symbol, bounds, true) - 1;
    if (bounds.most >= bounds.least)
        assume_at_most(symbols, symbol, bounds.most);
}

void narrow_symbols(symbol_table *symbols, refutation *fails, tinfer_dim left, tinfer_dim right)
{
    tinfer_dim found[MOST_SYMBOLS];
    size_t count = gather_symbols(symbols, left, found, 0, MOST_SYMBOLS);

    count = gather_symbols(symbols, right, found, count, MOST_SYMBOLS);
    for (size_t i = 0; i < count; i++)
        narrow_symbol(symbols, (requirement){fails, left, right}, found[i]);
}

static bool differ(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    return judge_equal(symbols, left, right) == VERDICT_NO;
}

static bool match(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    return judge_equal(symbols, left, right) == VERDICT_YES;
}

static bool descend(symbol_table *symbols, tinfer_dim left, tinfer_dim right)
{
    return judge_at_most(symbols, left, right) == VERDICT_NO;
}

/* Whether it compares a symbol with a number, from which nothing more follows. */
static bool is_plain(const symbol_table *symbols, tinfer_assumption stated)
{
    return is_number(stated.left)
               ? is_of_kind(symbols, stated.right, SYMBOL)
               : is_number(stated.right) && is_of_kind(symbols, stated.left, SYMBOL);
}

verdict assume_and_deduce(symbol_table *symbols, tinfer_assumption assumption)
{
    static refutation *const refutations[] = {
        [TINFER_EQUAL] = differ, [TINFER_NOT_EQUAL] = match, [TINFER_AT_MOST] = descend};

    if (!is_plain(symbols, assumption)) {
        narrow_symbols(symbols, refutations[assumption.relation], assumption.left,
                       assumption.right);
        assumption.left = simplified(symbols, assumption.left);
        assumption.right = simplified(symbols, assumption.right);
    }
    return assume_relation(symbols, assumption);
}

/* Whether it bounds a symbol, and a later fact does so more narrowly by itself. One that is
 * derived, or that rules out a value, may rest on this very bound. */
static bool is_outdone(const symbol_table *symbols, const fact *bound)
{
    bool is_lower = is_number(bound->stated.left);

    if (!is_plain(symbols, bound->stated) || bound->stated.relation != TINFER_AT_MOST ||
        (is_lower ? bound->stated.left == bound->about->assumed.least
                  : bound->stated.right == bound->about->assumed.most))
        return false;
    for (const fact *later = bound + 1; later < symbols->facts + symbols->fact_count; later++)
        if (later->about == bound->about && later->reason != REASON_DERIVED &&
            is_plain(symbols, later->stated) && later->stated.relation != TINFER_NOT_EQUAL &&
            (later->stated.relation == TINFER_EQUAL || is_number(later->stated.left) == is_lower))
            return true;
    return false;
}

/* The facts on lone symbols go first. */
static void restate_once(symbol_table *symbols, size_t first)
{
    fact *kept = malloc((symbols->fact_count - first) * sizeof *kept);
    size_t count = 0;

    if (!kept) {
        symbols->trouble = TINFER_NO_MEMORY;
        return;
    }
    for (size_t i = first; i < symbols->fact_count; i++)
        if (symbols->facts[i].reason != REASON_DERIVED && !is_outdone(symbols, &symbols->facts[i]))
            kept[count++] = symbols->facts[i];
    keep_facts(symbols, first);
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < count; i++) {
            symbols->reason = kept[i].reason;
            if (is_plain(symbols, kept[i].stated) == !round)
                assume_and_deduce(symbols, kept[i].stated);
        }
    }
    symbols->reason = TINFER_REASON_REQUIRED;
    free(kept);
}

/* Bounds that the first round deduces from several facts may outdo those that it began with. */
void restate_facts(symbol_table *symbols, size_t first_listed)
{
    size_t first = facts_before_listed(symbols, first_listed);
    bool are_several = symbols->listed_count > first_listed + 1;

    restate_once(symbols, first);
    if (are_several && symbols->listed_count > first_listed + 1)
        restate_once(symbols, first);
    draw_consequences(symbols, first);
}
