#ifndef TINFER_NOTATION_BINDING_READER_H
#define TINFER_NOTATION_BINDING_READER_H

#include "infer/draft.h"

/* Reads "binary(x, y)" for a draft that has its schema. Operands that are left out are None. */
bool read_binding(scanner *in, op_draft *draft);

#endif
