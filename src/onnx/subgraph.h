/* The graph in an attribute, and what the last pass over it found. */
#ifndef TINFER_ONNX_SUBGRAPH_H
#define TINFER_ONNX_SUBGRAPH_H

#include "onnx/scope.h"

typedef struct subgraph {
    struct subgraph *older; /* in the outer scope's list */
    scope *outer;
    Wire__Graph *graph;
    arena memory;
    scope values;
    tinfer_value *outputs; /* good until it is closed or run again */
    bool repeats, is_loop;
    bool has_conflict;
    bool is_final; /* its types hold whenever it runs, and so are written into the model */
} subgraph;

/* It belongs to the outer scope, which closes it if nobody else does. */
tinfer_status open_subgraph(walk *state, scope *outer, const Wire__Attribute *attribute,
                            subgraph **opened);

/* The inputs are copied. */
tinfer_status run_subgraph(walk *state, subgraph *pass, const tinfer_value *inputs,
                           size_t input_count);

/* Unknown past the last. */
tinfer_value subgraph_output(const subgraph *pass, size_t index);

void close_subgraph(subgraph *pass);

#endif
