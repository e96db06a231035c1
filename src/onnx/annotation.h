#ifndef TINFER_ONNX_ANNOTATION_H
#define TINFER_ONNX_ANNOTATION_H

#include "onnx/scope.h"

/* Writes what was inferred into the scope's graph and its subgraphs: their value_info, and the
 * types of their inputs and outputs. */
tinfer_status annotate_graph(walk *state, const scope *within);

#endif
