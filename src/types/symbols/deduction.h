/* What follows for the symbols themselves from a requirement on expressions. A bound, such as
 * `1 <= seq`, settles far more than the requirement does as it stands. */
#ifndef TINFER_TYPES_SYMBOLS_DEDUCTION_H
#define TINFER_TYPES_SYMBOLS_DEDUCTION_H

#include "types/symbols/assumptions.h"

/* Whether a requirement on the two is known to fail. */
typedef bool refutation(symbol_table *symbols, tinfer_dim left, tinfer_dim right);

/* Assumes, of each symbol in the two dims, that it lies between the low and the high values at
 * which they fail. */
void narrow_symbols(symbol_table *symbols, refutation *fails, tinfer_dim left, tinfer_dim right);

/* Assumes those bounds, and then what is left of the assumption. */
verdict assume_and_deduce(symbol_table *symbols, tinfer_assumption assumption);

/* Takes back the facts from this one on, and assumes them again in that way. */
void restate_facts(symbol_table *symbols, size_t first_listed);

#endif
