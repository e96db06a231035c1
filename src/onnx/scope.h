/* The values of one graph, or of one call of a function, by name. */
#ifndef TINFER_ONNX_SCOPE_H
#define TINFER_ONNX_SCOPE_H

#include "onnx/walk.h"

typedef struct scope scope;

typedef struct graph_value {
    UT_hash_handle hh;  /* has the name */
    tinfer_value *type; /* owned; null until it is inferred */
    scope *owner;
    Wire__ValueInfo *declared; /* as an output, or else in value_info */
    size_t producer; /* from 1, the node that gives it; 0 for an input or an initializer */
    bool is_input, is_retyped; /* the second, for an input to which the caller gave a type */
    bool has_default;          /* an initializer that a run may override */
    bool has_symbols;
    bool rests_on_declaration, doubts_declaration;
} graph_value;

/* What the nodes of the model, or of one call of a function, refer to. */
typedef struct frame {
    Wire__Opset **opsets;
    size_t opset_count;
    const Wire__Function *function; /* null for the model */
    const Wire__Node *call;
    const struct frame *caller;
} frame;

struct scope {
    scope *outer; /* whose values it can read, or null */
    const frame *within;
    arena *memory;
    Wire__Graph *graph; /* null for a function */
    Wire__Node *const *nodes;
    size_t node_count;
    size_t *order; /* in which the nodes ran */
    graph_value *by_name;
    graph_value *values; /* in order */
    size_t count;
    bool repeats;               /* it is, or is within, the body of a loop */
    struct subgraph *subgraphs; /* owned */
    struct stale_declaration *stale;
    size_t stale_count;
};

static inline byte_string name_of_value(const graph_value *value)
{
    return (byte_string){value->hh.keylen, (uint8_t *)value->hh.key};
}

/* Makes room for `inputs` values and for the outputs of the nodes. */
tinfer_status reserve_values(walk *state, scope *within, size_t inputs);
void close_scope(scope *closed);

graph_value *find_own_value(const scope *within, byte_string name);

/* Looks in the outer scopes too. */
graph_value *find_value(const scope *within, byte_string name);

/* Null for an input or an initializer. */
static inline const Wire__Node *producer_of(const graph_value *value)
{
    return value->producer ? value->owner->nodes[value->producer - 1] : NULL;
}

/* It is an error if the name is taken. */
tinfer_status add_value(walk *state, scope *within, byte_string name, graph_value **added);

/* Keeps a copy. */
tinfer_status set_type(walk *state, graph_value *value, tinfer_value type);

/* Simplified under the present assumptions, and so perhaps in the scratch memory. None for an empty
 * name. `reader` is null for an output. The status may be AWAITING. */
tinfer_status look_up_type(walk *state, const scope *within, byte_string name,
                           const Wire__Node *reader, tinfer_value *type);

/* Sets the type of a node's output, with its gaps filled from what the graph declares. */
tinfer_status set_output(walk *state, scope *within, const Wire__Node *node, size_t index,
                         tinfer_value type);

/* Follows references to the attributes of a function's call; null if there is none. */
Wire__Attribute *resolve_attribute(const frame *within, Wire__Attribute *attribute);
/* The last of that name that resolves, which is the one that the engine has checked. */
Wire__Attribute *find_attribute(const frame *within, const Wire__Node *node, const char *name);

#endif
