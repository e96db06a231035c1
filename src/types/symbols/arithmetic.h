/* Arithmetic on expressions, which keeps them in their normal form. */
#ifndef TINFER_TYPES_SYMBOLS_ARITHMETIC_H
#define TINFER_TYPES_SYMBOLS_ARITHMETIC_H

#include "types/symbols/table.h"

/* False after a division by zero, or when numbers overflow. `symbols` may be null if both dims are
 * numbers. */
bool compute_symbolic(symbol_table *symbols, tinfer_dim_operation operation, tinfer_dim left,
                      tinfer_dim right, tinfer_dim *result);

/* As that, but unknown where it fails. */
static inline tinfer_dim computed(symbol_table *symbols, tinfer_dim_operation operation,
                                  tinfer_dim left, tinfer_dim right)
{
    tinfer_dim result;

    return compute_symbolic(symbols, operation, left, right, &result) ? result : TINFER_DIM_UNKNOWN;
}

#endif
