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

/* Finds the body of an operator that tinfer has no rule for, or whose opset is newer than its own.
 */
typedef struct tinfer_onnx_body_request {
    const char *domain, *name; /* the domain is "" for ai.onnx */
    int opset;                 /* as imported, or 0 */
    int known_version;         /* of the rule that answers otherwise, or 0 */
    const void *graph;         /* a serialized GraphProto: the node, and the types of its inputs */
    size_t graph_size;
} tinfer_onnx_body_request;

/* Gives a serialized FunctionProto, which is copied before the next request; or no bytes, where
 * this node has none. After TINFER_NO_RULE it is not asked about that operator again. Any other
 * status ends the inference. */
typedef tinfer_status tinfer_onnx_body_finder(void *user, const tinfer_onnx_body_request *request,
                                              const void **body, size_t *size);

typedef struct tinfer_onnx_input_type {
    const char *name; /* of an input of the model */
    const char *type; /* in the notation: "f32[batch,3,224,224]" */
} tinfer_onnx_input_type;

enum {
    TINFER_ONNX_STRICT = 1,          /* a stale declaration is a conflict */
    TINFER_ONNX_IGNORE_DECLARED = 2, /* only the model's inputs have declared types */
    TINFER_ONNX_PREFER_BODIES = 4    /* `find_body` is asked about every operator */
};

/* All zeros is the default. */
typedef struct tinfer_onnx_options {
    const tinfer_binding *bindings;
    size_t binding_count;
    const char *const *assumptions; /* about the inputs' sizes, as tinfer_assume takes them */
    size_t assumption_count;
    const tinfer_onnx_input_type *inputs;
    size_t input_count;
    tinfer_onnx_body_finder *find_body;
    void *user;
    uint64_t flags;
    void *reserved[4];
} tinfer_onnx_options;

/* As tinfer_onnx_infer, but the bytes are not copied, and must outlive the model. `options` may be
 * null. So may `context`, and then the model has one of its own. */
TINFER_API tinfer_status tinfer_onnx_infer_with(tinfer_context *context, const void *bytes,
                                                size_t size, const tinfer_onnx_options *options,
                                                tinfer_onnx_model **model, tinfer_error *error);
TINFER_API tinfer_context *tinfer_onnx_model_context(const tinfer_onnx_model *model);

TINFER_API void tinfer_onnx_model_free(tinfer_onnx_model *model); /* takes null */

/* These two belong to the model. Past the count, they are all zeros. */
typedef struct tinfer_onnx_value {
    tinfer_value name; /* a string */
    tinfer_value type; /* as onnx_ops.h lays it out */
} tinfer_onnx_value;

typedef struct tinfer_onnx_note {
    tinfer_status status; /* TINFER_INVALID for a conflict, TINFER_NO_RULE for a warning */
    const char *text;     /* one line */
} tinfer_onnx_note;

/* The main graph's inputs and initializers, then the outputs of its nodes. */
TINFER_API size_t tinfer_onnx_value_count(const tinfer_onnx_model *model);
TINFER_API tinfer_onnx_value tinfer_onnx_value_get(const tinfer_onnx_model *model, size_t index);

/* As tinfer_value_format, but without the contents that some tensors have. */
TINFER_API size_t tinfer_onnx_type_format(const tinfer_context *context, tinfer_value type,
                                          char *buffer, size_t capacity);

TINFER_API size_t tinfer_onnx_note_count(const tinfer_onnx_model *model);
TINFER_API tinfer_onnx_note tinfer_onnx_note_get(const tinfer_onnx_model *model, size_t index);

/* What the types rest on beside the context's assumptions: "y is f32[n,2], as declared". Null past
 * the count. */
TINFER_API size_t tinfer_onnx_premise_count(const tinfer_onnx_model *model);
TINFER_API const char *tinfer_onnx_premise_get(const tinfer_onnx_model *model, size_t index);

/* A node whose inputs are known and whose outputs are not, or an input that is not known. */
typedef struct tinfer_onnx_fault {
    tinfer_value node, op_type; /* strings, which are empty for an input */
    size_t value;               /* the index of the first value that it leaves unknown */
    size_t hidden_count;        /* of all that it does, directly or not */
} tinfer_onnx_fault;

/* A value is known when its dtypes and ranks are, and its sizes follow from those of the inputs. */
typedef struct tinfer_onnx_summary {
    const bool *known; /* for each value */
    size_t known_count;
    const tinfer_onnx_fault *faults; /* in the order of the values */
    size_t fault_count;
} tinfer_onnx_summary;

/* The arrays belong to the model. */
TINFER_API tinfer_status tinfer_onnx_summarize(tinfer_onnx_model *model,
                                               tinfer_onnx_summary *summary, tinfer_error *error);

/* Serializes the model, with its value_info and the types of its outputs filled in, and nothing
 * else lost. `*size` is set also with TINFER_BUFFER_TOO_SMALL, so a first call with a null buffer
 * and no capacity tells how much it takes. */
TINFER_API tinfer_status tinfer_onnx_model_write(tinfer_onnx_model *model, void *buffer,
                                                 size_t capacity, size_t *size,
                                                 tinfer_error *error);

/* As that, but hands the bytes to `sink` piece by piece, so that the weights are never copied. A
 * sink that gives false gets no more, and the status is TINFER_FAILED. */
typedef bool tinfer_onnx_sink(void *user, const void *bytes, size_t size);
TINFER_API tinfer_status tinfer_onnx_model_send(tinfer_onnx_model *model, tinfer_onnx_sink *sink,
                                                void *user, tinfer_error *error);

/* Infers and writes a model in one call, for a binding that pays for each. Gives the size written;
 * or 0 after a failure or a note, or without room, which the functions above tell apart. */
TINFER_API size_t tinfer_onnx_annotate(const void *bytes, size_t size, void *buffer,
                                       size_t capacity);

#endif
