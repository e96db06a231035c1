/* Dims in the notation: a number, `?` or a symbolic expression. */
#ifndef TINFER_TYPES_DIM_TEXT_H
#define TINFER_TYPES_DIM_TEXT_H

#include <tinfer/symbols.h>

#include "types/scanner.h"
#include "types/text.h"

/* Reads as much as makes one dim. */
bool read_dim(scanner *in, tinfer_dim *dim);

/* Reads a relation and a dim, as in `<= 512`, after the dim in `*last`, which the new one replaces.
 */
bool read_comparison(scanner *in, tinfer_dim *last, tinfer_assumption *comparison);

void write_dim(text *out, const symbol_table *symbols, tinfer_dim dim);

/* Whether the strides, which are all known, are the contiguous ones and so are left unwritten. */
bool strides_go_unwritten(const symbol_table *symbols, const tinfer_tensor *tensor);

#endif
