/* Finding what a node's domain and type name. */
#ifndef TINFER_ONNX_LOOKUP_H
#define TINFER_ONNX_LOOKUP_H

#include "onnx/control.h"

/* With none of the three, the operator is not known. */
typedef struct named_op {
    UT_hash_handle hh;
    const tinfer_op *op;
    control_rule *control;
    const Wire__Function *function;
    tinfer_parameter *parameters; /* the arguments of `op` */
    size_t parameter_count;
    int opset;          /* as imported, or 0 */
    bool may_have_body; /* that the caller supplies */
    const char *domain, *name, *why_unknown;
} named_op;

tinfer_status add_function(walk *state, const Wire__Function *function);

tinfer_status find_op(walk *state, const frame *within, const Wire__Node *node, named_op **found);

/* Notes why the node's operator has no answer, unless that was done before. */
tinfer_status note_unknown_op(walk *state, const Wire__Node *node, const char *reason);

void forget_ops(walk *state);

static inline bool is_default_domain(byte_string domain)
{
    return !domain.len || spells(domain, "ai.onnx");
}

#endif
