/* Arithmetic on expressions, which keeps them in their normal form. */
#ifndef TINFER_TYPES_SYMBOLS_ARITHMETIC_H
#define TINFER_TYPES_SYMBOLS_ARITHMETIC_H

#include "types/symbols/table.h"

/* False after a division by zero, or when numbers overflow. `symbols` may be null if both dims are
 * numbers. */
bool compute_symbolic(symbol_table *symbols, tinfer_dim_operation operation, tinfer_dim left,
                      tinfer_dim right, tinfer_dim *result);

#endif
