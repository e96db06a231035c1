/* Deciding relations between expressions, and assuming those that stay open. */
#ifndef TINFER_TYPES_SYMBOLS_ASSUMPTIONS_H
#define TINFER_TYPES_SYMBOLS_ASSUMPTIONS_H

#include "types/symbols/table.h"

typedef enum verdict { VERDICT_NO, VERDICT_YES, VERDICT_OPEN } verdict;

static inline verdict opposite(verdict found)
{
    return found == VERDICT_OPEN ? found : found == VERDICT_NO ? VERDICT_YES : VERDICT_NO;
}

/* These assume nothing. */
verdict judge_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right);
verdict judge_at_most(symbol_table *symbols, tinfer_dim left, tinfer_dim right);
verdict judge_relation(symbol_table *symbols, tinfer_assumption relation);

/* These assume that the relation holds, unless it is known not to. The verdict stays open where a
 * dim is unknown. */
verdict assume_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right);
verdict assume_unequal(symbol_table *symbols, tinfer_dim left, tinfer_dim right);
verdict assume_at_most(symbol_table *symbols, tinfer_dim left, tinfer_dim right);
verdict assume_relation(symbol_table *symbols, tinfer_assumption relation);

/* Records a fact as it stands, which narrows `dim`. False past a limit. */
bool record_fact(symbol_table *symbols, tinfer_dim dim, tinfer_assumption stated, range narrowed);

void keep_facts(symbol_table *symbols, size_t count);

/* The number of facts before the listed one of this index; all of them past the last. */
static inline size_t facts_before_listed(const symbol_table *symbols, size_t index)
{
    return index < symbols->listed_count ? symbols->listed[index] : symbols->fact_count;
}

#endif
