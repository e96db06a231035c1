#ifndef TINFER_INFER_OP_H
#define TINFER_INFER_OP_H

#include "rules/row.h"
#include "types/text.h"

/* aten::add.Tensor */
void write_op_name(text *out, const tinfer_op *op);

#endif
