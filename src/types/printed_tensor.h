/* Tensors as repr gives them: `tensor([1., 2.], requires_grad=True)`,
 * `FakeTensor(..., size=(2, 3))`, and the TensorMetadata of FX's shape propagation. */
#ifndef TINFER_TYPES_PRINTED_TENSOR_H
#define TINFER_TYPES_PRINTED_TENSOR_H

#include "types/scanner.h"

/* The last three add nothing to the others. */
#define PRINTED_PARAMETERS                                                                         \
    "data size shape stride dtype device requires_grad grad_fn memory_format is_quantized qparams"
enum { PRINTED_OPERANDS = 11 };

bool make_printed_tensor(scanner *in, const tinfer_value *given, tinfer_value *made);

/* Turns the name of a device, in a string, into that device. Any other value but a device fails. */
bool to_device(scanner *in, tinfer_value *value);

/* An empty list is one. */
bool is_int_sequence(tinfer_value value);

#endif
