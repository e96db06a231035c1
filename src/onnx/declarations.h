/* The types that a graph declares for its values. Inference outranks them: they fill its gaps, and
 * those that it contradicts are stale. */
#ifndef TINFER_ONNX_DECLARATIONS_H
#define TINFER_ONNX_DECLARATIONS_H

#include "onnx/scope.h"

typedef enum staleness {
    CURRENT,
    MISLABELLED, /* a label says more than it should, which is no conflict */
    DOUBTFUL,    /* inference cannot check its numbers, and others are stale */
    TRACED,      /* a subgraph has the numbers of one run, as exporters write them: no conflict */
    CONTRADICTED
} staleness;

typedef struct stale_declaration {
    Wire__ValueInfo *info;
    const graph_value *value;
    staleness how;
} stale_declaration;

/* Before the nodes are inferred. */
tinfer_status find_declarations(walk *state, scope *within);

tinfer_status fill_from_declaration(walk *state, graph_value *value, tinfer_value *type);

/* After them, lists the stale ones in the scope. */
tinfer_status review_declarations(walk *state, scope *within);

/* After the walk, gives notes on those, and premises for the ones that filled a gap. */
tinfer_status report_declarations(walk *state, const scope *top);

static inline bool ignores_declared(const walk *state)
{
    return state->options.flags & TINFER_ONNX_IGNORE_DECLARED;
}

#endif
