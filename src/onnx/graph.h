/* Walking the nodes of a graph or a function, and writing what was found into a graph. */
#ifndef TINFER_ONNX_GRAPH_H
#define TINFER_ONNX_GRAPH_H

#include "onnx/scope.h"

/* The scope is new, and the caller closes it whatever the status. `inputs` is null for the main
 * graph, whose inputs are as declared; else it has a type for each input that has no initializer.
 */
tinfer_status infer_graph(walk *state, scope *within, Wire__Graph *graph,
                          const tinfer_value *inputs, size_t input_count);

/* Sets the outputs of the node that calls it. */
tinfer_status infer_function(walk *state, scope *caller, const Wire__Node *call,
                             const Wire__Function *function, const tinfer_value *inputs);

/* Fills in the graph's value_info, and the types of its inputs and outputs. */
tinfer_status annotate_graph(walk *state, const scope *within, Wire__Graph *graph);

#endif
