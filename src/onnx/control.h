/* The operators that take graphs: If, Loop, Scan and SequenceMap. */
#ifndef TINFER_ONNX_CONTROL_H
#define TINFER_ONNX_CONTROL_H

#include "onnx/scope.h"

/* Its inputs and attributes suit its schema. */
typedef struct control_node {
    walk *state;
    scope *within;
    const Wire__Node *node;
    const tinfer_value *inputs; /* in the scratch memory */
    int version;
} control_node;

typedef tinfer_status control_rule(const control_node *at);

/* Null for any other operator of ai.onnx. */
control_rule *find_control_rule(const char *name);

#endif
