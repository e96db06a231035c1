#ifndef TINFER_NOTATION_BINDING_READER_H
#define TINFER_NOTATION_BINDING_READER_H

#include "notation/draft.h"

/* Reads "binary(x, y)" for a draft that has its schema. Operands that are left out are None. */
bool read_binding(scanner *in, op_draft *draft);

/* A shape rule's results go to the out= arguments, or in place to the first argument, or nowhere.
 */
bool find_destinations(scanner *in, tinfer_op *op);

#endif
