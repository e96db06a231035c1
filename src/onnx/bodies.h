/* The bodies of function operators, which the caller supplies. */
#ifndef TINFER_ONNX_BODIES_H
#define TINFER_ONNX_BODIES_H

#include "onnx/lookup.h"

/* `*body` is null where the node has none, and otherwise lasts as long as the model. */
tinfer_status ask_for_body(walk *state, const scope *within, const Wire__Node *node,
                           named_op *called, const tinfer_value *inputs,
                           const Wire__Function **body);

void forget_bodies(walk *state);

#endif
