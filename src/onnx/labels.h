/* The names of sizes: a model's dim_params, and those in what the caller writes. */
#ifndef TINFER_ONNX_LABELS_H
#define TINFER_ONNX_LABELS_H

#include "onnx/types.h"

/* A number if it is bound, an expression, one symbol, or unknown for a placeholder. */
tinfer_status read_label(walk *state, byte_string label, reading mode, tinfer_dim *size);

/* Copies a text in the notation with numbers in the place of the bound names, and makes the other
 * names symbols of 0 or more. The copy is empty if it does not fit. With `must_be_given`, a name
 * that no input has is an error. */
tinfer_status bind_names(walk *state, const char *text, bool must_be_given, line *bound);

tinfer_status refuse_unknown_name(walk *state, byte_string name);

#endif
