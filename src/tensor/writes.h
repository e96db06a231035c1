/* What a call does to the contents of its arguments. */
#ifndef TINFER_TENSOR_WRITES_H
#define TINFER_TENSOR_WRITES_H

#include "tensor/trace.h"

/* Whether each spoiled storage among the arguments is overwritten whole, and not read. The step
 * holds storages, not buffers. */
bool needs_no_lost_contents(const tinfer_step *step);

/* After it has run: the storages that it overwrote owe nothing to a write that they had lost. */
void forget_lost_writes(const tinfer_step *step);

#endif
