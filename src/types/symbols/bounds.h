/* What can be proved of expressions, from their symbols' bounds and the assumptions. */
#ifndef TINFER_TYPES_SYMBOLS_BOUNDS_H
#define TINFER_TYPES_SYMBOLS_BOUNDS_H

#include "types/symbols/table.h"

range work_out_range(symbol_table *symbols, tinfer_dim dim);

static inline range dim_range(symbol_table *symbols, tinfer_dim dim)
{
    const expression *found = expression_of(symbols, dim);

    return found && found->generation == symbols->generation ? found->known
                                                             : work_out_range(symbols, dim);
}

range polynomial_range(symbol_table *symbols, const polynomial *sum);

/* False also where no proof was found. */
bool proves_nonnegative(symbol_table *symbols, const polynomial *sum);
bool proves_at_most(symbol_table *symbols, tinfer_dim left, tinfer_dim right);

/* A sum is scale * core + constant, where the core has no constant, no common divisor and a
 * positive first coefficient. Facts are about cores, so that one serves all sums that share it. */
typedef struct scaling {
    int64_t scale, constant;
} scaling;

/* Leaves the core in `sum`, which is not a number. */
scaling reduce_to_core(polynomial *sum);

#endif
