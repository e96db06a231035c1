#ifndef TINFER_NOTATION_SCHEMA_READER_H
#define TINFER_NOTATION_SCHEMA_READER_H

#include "notation/draft.h"

/* Reads "mylib::scale(Tensor x, float factor=1.0) -> Tensor", in PyTorch's syntax. */
bool read_schema(scanner *in, op_draft *draft);

#endif
