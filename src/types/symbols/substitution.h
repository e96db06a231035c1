/* Working an expression out again with something else in place of its symbols. */
#ifndef TINFER_TYPES_SYMBOLS_SUBSTITUTION_H
#define TINFER_TYPES_SYMBOLS_SUBSTITUTION_H

#include "types/symbols/table.h"

/* An equal dim without the symbols that the equations give in terms of others. */
tinfer_dim substituted(symbol_table *symbols, tinfer_dim dim);

/* The number that the dim is at the hints, or unknown. */
tinfer_dim hint_of(symbol_table *symbols, tinfer_dim dim);

#endif
