/* The operators that take graphs: If, Loop, Scan and SequenceMap. */
#ifndef TINFER_ONNX_CONTROL_H
#define TINFER_ONNX_CONTROL_H

#include "onnx/node.h"
#include "onnx/types.h"

/* Its inputs and attributes suit its schema. */
typedef struct control_node {
    walk *state;
    scope *within;
    const Wire__Node *node;
    const tinfer_value *inputs; /* in the scratch memory */
    int version;
} control_node;

typedef tinfer_status control_rule(const control_node *at);

control_rule infer_loop, infer_scan, infer_map;

/* Of a tensor that is to have one element; or unknown. */
static inline tinfer_dim scalar_in(tinfer_value type)
{
    return type.tag == TINFER_TENSOR ? integer_at(type.as.tensor, 0) : TINFER_DIM_UNKNOWN;
}

static inline Wire__Attribute *attribute_of(const control_node *at, const char *name)
{
    return find_attribute(at->within->within, at->node, name);
}

/* Null for any other operator of ai.onnx. */
control_rule *find_control_rule(const char *name);

#endif
