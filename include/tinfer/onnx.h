/* libtinfer-onnx: the types of all the values of an ONNX model. */
#ifndef TINFER_ONNX_H
#define TINFER_ONNX_H

#include <tinfer/tinfer.h>

/* Refers to the context that it was inferred in, which must outlive it. One thread at a time may
 * use the two. */
typedef struct tinfer_onnx_model tinfer_onnx_model;

/* Reads a serialized ModelProto, which it copies, and infers it. External weights are not read.
 * Each binding fixes a named size of the model's inputs. The context must not be null: it supplies
 * custom operators, and takes the symbols and the assumptions.
 *
 * This fails, with `*model` null, for a model that is malformed, cyclic or over a limit. A node
 * that cannot be inferred does not fail it: its outputs are unknown, and a note tells why. The
 * caller frees the model. */
TINFER_API tinfer_status tinfer_onnx_infer(tinfer_context *context, const void *bytes, size_t size,
                                           const tinfer_binding *bindings, size_t binding_count,
                                           tinfer_onnx_model **model, tinfer_error *error);
TINFER_API void tinfer_onnx_model_free(tinfer_onnx_model *model); /* takes null */

/* These two belong to the model. Past the count, they are all zeros. */
typedef struct tinfer_onnx_value {
    tinfer_value name; /* a string */
    tinfer_value type; /* as onnx_ops.h lays it out */
} tinfer_onnx_value;

typedef struct tinfer_onnx_note {
    tinfer_status status; /* TINFER_INVALID for a conflict, TINFER_NO_RULE for what is not known */
    const char *text;     /* one line */
} tinfer_onnx_note;

/* The main graph's inputs and initializers, then the outputs of its nodes. */
TINFER_API size_t tinfer_onnx_value_count(const tinfer_onnx_model *model);
TINFER_API tinfer_onnx_value tinfer_onnx_value_get(const tinfer_onnx_model *model, size_t index);

TINFER_API size_t tinfer_onnx_note_count(const tinfer_onnx_model *model);
TINFER_API tinfer_onnx_note tinfer_onnx_note_get(const tinfer_onnx_model *model, size_t index);

/* Serializes the model, with its value_info and the types of its outputs filled in, and nothing
 * else lost. `*size` is set also with TINFER_BUFFER_TOO_SMALL, so a first call with a null buffer
 * and no capacity tells how much it takes. */
TINFER_API tinfer_status tinfer_onnx_model_write(tinfer_onnx_model *model, void *buffer,
                                                 size_t capacity, size_t *size,
                                                 tinfer_error *error);

#endif
