/* Walking the nodes of a graph or a function. */
#ifndef TINFER_ONNX_GRAPH_H
#define TINFER_ONNX_GRAPH_H

#include "onnx/scope.h"

/* Makes `within`, which has only its outer scope, frame and memory, the scope of the graph. The
 * caller adds the inputs, and closes it whatever the status. */
tinfer_status open_graph(walk *state, scope *within, Wire__Graph *graph);

/* Adds the initializers, after the inputs. One that is an input too is its default where
 * `may_be_overridden`, and otherwise stands for it. */
tinfer_status add_initializers(walk *state, scope *within, bool may_be_overridden);

/* Infers the nodes. `first_assumption` is the first that may be restated. */
tinfer_status infer_graph(walk *state, scope *within, size_t first_assumption);

/* Sets the outputs of the node that calls it. */
tinfer_status infer_function(walk *state, scope *caller, const Wire__Node *call,
                             const Wire__Function *function, const tinfer_value *inputs);

#endif
