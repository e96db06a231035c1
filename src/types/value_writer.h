/* Writing values in the notation. */
#ifndef TINFER_TYPES_VALUE_WRITER_H
#define TINFER_TYPES_VALUE_WRITER_H

#include "types/dim_text.h"

typedef struct writing {
    const symbol_table *symbols; /* may be null */
    tinfer_device device;        /* goes unwritten */
    bool is_brief;               /* no tensor's device is written, nor its need of a gradient */
} writing;

void write_value(text *out, const writing *style, tinfer_value value);

/* The dtype, sizes, strides, offset and device, as a result has them. */
void write_tensor(text *out, const writing *style, const tinfer_tensor *tensor);

#endif
