/* What the rows of ONNX's operators have beyond row.h: their type constraints. */
#ifndef TINFER_RULES_ONNX_REGISTRY_H
#define TINFER_RULES_ONNX_REGISTRY_H

#include "rules/kit/row.h"

enum { ONNX_DOMAIN_COUNT = 6 };

typedef enum type_form {
    TYPE_TENSOR,
    TYPE_SEQUENCE,
    TYPE_OPTIONAL,
    TYPE_OPTIONAL_SEQUENCE,
    TYPE_MAP,
    TYPE_SEQUENCE_OF_MAPS,
    TYPE_FORM_COUNT
} type_form;

typedef struct onnx_type_set {
    tinfer_dtype_set dtypes[TYPE_FORM_COUNT]; /* of the innermost tensor */
    const char *text;
} onnx_type_set;

enum { FORMAL_HETEROGENEOUS = 1, FORMAL_DIFFERENTIABLE = 2, FORMAL_NONDIFFERENTIABLE = 4 };

typedef struct onnx_formal {
    uint32_t variable_name; /* in `strings` */
    uint16_t type_set;
    uint8_t variable; /* numbered within the schema */
    uint8_t marks;
} onnx_formal;

typedef struct onnx_registry_pools {
    const onnx_type_set *type_sets;
    const onnx_formal *formals;
    int opsets[ONNX_DOMAIN_COUNT];
} onnx_registry_pools;

/* Their rows follow each other in one array. */
extern const op_table onnx_tables[ONNX_DOMAIN_COUNT];
extern const onnx_registry_pools onnx_registry;

/* ONNX Runtime's rather than the standard's. A custom operator of the same name replaces it. */
static inline bool is_runtime_op(const tinfer_op *op)
{
    return is_onnx_op(op) && tinfer_op_has_tag(op, "onnxruntime");
}

static inline size_t onnx_input_count(const tinfer_op *op)
{
    size_t count = 0;

    while (count < op->argument_count &&
           !(op_parameter(op, count)->flags & TINFER_PARAMETER_KEYWORD_ONLY))
        count++;
    return count;
}

/* The inputs, then the outputs. */
static inline const onnx_formal *onnx_formals(const tinfer_op *op)
{
    return &onnx_registry.formals[op->formals];
}

static inline const onnx_type_set *allowed_types(const onnx_formal *formal)
{
    return &onnx_registry.type_sets[formal->type_set];
}

#endif
