/* Sizes that depend on which of several valid cases holds. These choose none: each gives an
 * expression that covers them all, and that becomes a plain one once the assumptions tell. */
#ifndef TINFER_TYPES_SYMBOLS_CASES_H
#define TINFER_TYPES_SYMBOLS_CASES_H

#include "types/symbols/table.h"

/* Broadcasts `size` into `*joint`, and assumes what that needs. False if they cannot broadcast. */
bool broadcast_each_case(symbol_table *symbols, tinfer_dim *joint, tinfer_dim size);

/* For two sizes that are known to broadcast. It assumes nothing. */
tinfer_dim broadcast_of(symbol_table *symbols, tinfer_dim left, tinfer_dim right);

/* Python's `size or otherwise`, for two sizes. */
tinfer_dim nonzero_or(symbol_table *symbols, tinfer_dim size, tinfer_dim otherwise);

/* C's division. Unknown where the divisor's sign is. */
tinfer_dim truncated_quotient(symbol_table *symbols, tinfer_dim dividend, tinfer_dim divisor);

/* The value of a BROADCAST, NONZERO or TRUNCATED. */
int64_t case_of_numbers(expression_kind kind, int64_t left, int64_t right);

#endif
