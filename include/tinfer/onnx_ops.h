/* ONNX's operators, in the domains "ai.onnx", "ai.onnx.ml", "ai.onnx.preview" and
 * "ai.onnx.preview.training"; and ONNX Runtime's, in "com.microsoft", "com.microsoft.nchwc" and
 * "ai.onnx". Each version is an operator of its own, for op.h and infer.h alike.
 *
 * Its arguments are the inputs, a variadic one as a list, and then the attributes, which are
 * keyword-only. tinfer_infer takes one more int after those: how many outputs the node has, which
 * some versions of Split need. Its tags are "function", "context_dependent", "deprecated",
 * "experimental" for that support level, and "onnxruntime" for one that is not in the standard.
 *
 * Tensors have no strides here, and may have an unknown dtype. Other types are these values:
 *
 *   a list of tensors              a sequence whose items are known one by one
 *   ("seq", ITEM, LENGTH)          any other sequence; LENGTH is a dim
 *   ("optional", TYPE)
 *   ("map", KEY_DTYPE, TYPE)
 *
 * An output's contents may be a tuple of two dims: its first element, and the step between the
 * rest.
 *
 * Inference changes the context, as it makes symbols for data-dependent sizes; with a null context
 * those sizes are unknown. Strings and handles are static, and any thread may look them up. */
#ifndef TINFER_ONNX_OPS_H
#define TINFER_ONNX_OPS_H

#include <tinfer/op.h>

/* The newest opset version; 0 for any other domain. In these, "" is "ai.onnx". */
TINFER_API int tinfer_onnx_opset(const char *domain);

/* As tinfer_op_find, but tells why there is no such operator. */
TINFER_API tinfer_status tinfer_onnx_op_find(const char *domain, const char *name, int max_version,
                                             const tinfer_op **op, tinfer_error *error);

/* Lists the standard's operators as tinfer_op_next does, which has ONNX Runtime's too; without
 * `history`, only each newest version. */
TINFER_API const tinfer_op *tinfer_onnx_op_next(const tinfer_op *op, bool history);

typedef enum tinfer_differentiability {
    TINFER_DIFFERENTIABILITY_UNKNOWN = 0,
    TINFER_DIFFERENTIABLE = 1,
    TINFER_NOT_DIFFERENTIABLE = 2
} tinfer_differentiability;

/* What the tinfer_parameter of an input or an output leaves out. */
typedef struct tinfer_onnx_formal {
    const char *variable;    /* of its type constraint, "T"; or its one dtype, "i64" */
    const char *types;       /* all that it may be: "f16|f32 seq(f16|f32) map(i64,f32)" */
    tinfer_dtype_set dtypes; /* of those, the plain tensors */
    tinfer_differentiability differentiability;
    bool heterogeneous; /* the items of a variadic one may differ in type */
} tinfer_onnx_formal;

/* All zeros past the last one, and for an operator that is not ONNX's. */
TINFER_API tinfer_onnx_formal tinfer_onnx_input(const tinfer_op *op, size_t index);
TINFER_API tinfer_onnx_formal tinfer_onnx_output(const tinfer_op *op, size_t index);

#endif
