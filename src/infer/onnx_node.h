/* Inferring one node of ONNX: binding its inputs and attributes, and checking its type constraints.
 */
#ifndef TINFER_INFER_ONNX_NODE_H
#define TINFER_INFER_ONNX_NODE_H

#include "rules/kit/call.h"

/* The call has been begun, and has a symbol table. */
tinfer_status infer_onnx_node(rule_call *call, size_t count);

#endif
