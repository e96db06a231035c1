/* An expression keeps the form that the facts of its time gave it. This gives it today's. */
#ifndef TINFER_TYPES_SYMBOLS_SIMPLIFY_H
#define TINFER_TYPES_SYMBOLS_SIMPLIFY_H

#include "types/symbols/table.h"

/* The dim itself, if working it out again would pass a limit. */
tinfer_dim simplified(symbol_table *symbols, tinfer_dim dim);

#endif
