/* What new facts mean for the earlier ones, by bounds and by substitution. */
#ifndef TINFER_TYPES_SYMBOLS_CONSEQUENCES_H
#define TINFER_TYPES_SYMBOLS_CONSEQUENCES_H

#include "types/symbols/table.h"

/* Derives what follows from the facts from `first` on. False if that is a contradiction, after
 * which the caller takes them back. */
bool draw_consequences(symbol_table *symbols, size_t first);

#endif
