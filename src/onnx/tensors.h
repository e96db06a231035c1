/* Reading stored tensors: their types, and the contents of small ones. */
#ifndef TINFER_ONNX_TENSORS_H
#define TINFER_ONNX_TENSORS_H

#include "onnx/walk.h"

/* The type lies in the scratch memory, and borrows from the message. */
tinfer_status read_tensor(walk *state, const Wire__Tensor *stored, tinfer_value *type);
tinfer_status read_sparse_tensor(walk *state, const Wire__SparseTensor *stored, tinfer_value *type);

#endif
