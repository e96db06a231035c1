/* Writing values in the notation. `symbols` may be null. */
#ifndef TINFER_TYPES_VALUE_WRITER_H
#define TINFER_TYPES_VALUE_WRITER_H

#include "types/dim_text.h"

void write_value(text *out, const symbol_table *symbols, tinfer_value value);

/* The dtype, sizes, strides and offset, without the contents. */
void write_tensor(text *out, const symbol_table *symbols, const tinfer_tensor *tensor);

#endif
