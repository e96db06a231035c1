/* Deciding relations between expressions, and assuming those that stay open. */
#ifndef TINFER_TYPES_SYMBOLS_ASSUMPTIONS_H
#define TINFER_TYPES_SYMBOLS_ASSUMPTIONS_H

#include "types/symbols/table.h"

typedef enum verdict { VERDICT_NO, VERDICT_YES, VERDICT_OPEN } verdict;

/* These assume nothing. */
verdict judge_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right);
verdict judge_at_most(symbol_table *symbols, tinfer_dim left, tinfer_dim right);

/* These assume that the relation holds, unless it is known not to. The verdict stays open where a
 * dim is unknown, and where equality was ruled out only by an earlier choice. */
verdict assume_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right);
verdict assume_at_most(symbol_table *symbols, tinfer_dim left, tinfer_dim right);

/* These assume the general case: that sizes differ, and are large. */
verdict choose_equal(symbol_table *symbols, tinfer_dim left, tinfer_dim right);
verdict choose_less(symbol_table *symbols, tinfer_dim left, tinfer_dim right);

void keep_facts(symbol_table *symbols, size_t count);

#endif
