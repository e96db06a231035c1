/* One pass over the graph in an attribute. */
#ifndef TINFER_ONNX_SUBGRAPH_H
#define TINFER_ONNX_SUBGRAPH_H

#include "onnx/scope.h"

/* All zeros is one that has not run. It must not be copied. */
typedef struct subgraph {
    Wire__Attribute *attribute;
    Wire__Graph *graph;
    arena memory;
    scope values;
    tinfer_value *outputs; /* good until it is closed or run again */
    bool has_conflict;
} subgraph;

/* The inputs are copied. */
tinfer_status run_subgraph(walk *state, scope *outer, Wire__Attribute *attribute,
                           const tinfer_value *inputs, size_t input_count, subgraph *pass);

/* Unknown past the last. */
tinfer_value subgraph_output(const subgraph *pass, size_t index);

/* Writes the types that the last pass found into the attribute. This clears the scratch memory. */
tinfer_status annotate_subgraph(walk *state, subgraph *pass);

void close_subgraph(subgraph *pass);

#endif
