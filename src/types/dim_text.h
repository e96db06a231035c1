/* Dims in the notation: a number, `?` or a symbolic expression. */
#ifndef TINFER_TYPES_DIM_TEXT_H
#define TINFER_TYPES_DIM_TEXT_H

#include <tinfer/value.h>

#include "types/scanner.h"
#include "types/text.h"

/* Reads as much as makes one dim. */
bool read_dim(scanner *in, tinfer_dim *dim);

void write_dim(text *out, const symbol_table *symbols, tinfer_dim dim);

/* Whether the strides, which are all known, are the contiguous ones and so are left unwritten. */
bool strides_go_unwritten(const symbol_table *symbols, const tinfer_tensor *tensor);

#endif
