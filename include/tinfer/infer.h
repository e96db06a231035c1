/* Asking what an operator would return. The caller owns the arguments, the result and its memory,
 * and nothing needs freeing. Each thread needs its own result; context.h tells when threads may
 * share a context. */
#ifndef TINFER_INFER_H
#define TINFER_INFER_H

#include <tinfer/context.h>

typedef enum tinfer_output_kind {
    TINFER_OUTPUT_FRESH = 0,     /* has a new storage of `tensor.storage_bytes` */
    TINFER_OUTPUT_VIEW = 1,      /* a new tensor on the storage of `argument` */
    TINFER_OUTPUT_ARGUMENT = 2,  /* `argument` itself, with its geometry and storage size after */
    TINFER_OUTPUT_UNDEFINED = 3, /* an undefined tensor: None */
    TINFER_OUTPUT_VALUE = 4      /* no tensor: see `value` */
} tinfer_output_kind;

/* The `return_index` of an argument that the operator resizes but does not return. */
#define TINFER_NOT_RETURNED UINT8_MAX

typedef struct tinfer_output {
    /* Can be passed on as an argument. Its strides are null only when flagged as unknown. */
    tinfer_tensor tensor;
    uint8_t kind;         /* a tinfer_output_kind */
    uint8_t return_index; /* which return of the schema this is, or is an item of */
    uint16_t argument;    /* for a view or an argument: its place in the schema... */
    uint32_t item;        /* ...and in that argument, when it is a list */
    /* For TINFER_OUTPUT_VALUE: the value where metadata fixes it, else null. For a number,
     * `tensor.dtype` tells its kind either way: b8, i64, f64 or c128. */
    const tinfer_value *value;
} tinfer_output;

typedef enum tinfer_source {
    TINFER_SOURCE_NONE = 0,
    TINFER_SOURCE_RULE = 1,
    TINFER_SOURCE_CALLBACK = 2,
    TINFER_SOURCE_FALLBACK = 3
} tinfer_source;

/* Enough memory for nearly any call that returns no long list. */
#define TINFER_RESULT_BYTES 8192

/* The outputs, their sizes and their strides lie in memory that the caller lends, and last until
 * the result is used again. So a call's arguments must not point into its own result. */
struct tinfer_result {
    tinfer_output *outputs; /* in the schema's order, with lists flattened */
    size_t count;
    tinfer_source source;
    size_t needed;      /* after TINFER_BUFFER_TOO_SMALL: enough bytes for this call */
    char *end, *unused; /* the library's own */
    tinfer_error error; /* set by every status but TINFER_OK */
};

/* Lends `size` bytes at `memory`, at any alignment, to a result that then serves many calls. */
TINFER_API void tinfer_result_init(tinfer_result *result, void *memory, size_t size);

/* Infers one call. `args` follows the schema, keyword-only arguments included; those past `count`
 * take their defaults. There are outputs after these statuses:
 *
 *   TINFER_OK              all is known, or symbolic
 *   TINFER_DATA_DEPENDENT  some sizes, strides, ranks or values are unknown
 *   TINFER_NO_RULE         the dtypes alone, where they are known; else `count` is 0
 *
 * With concrete sizes, a rule's answer takes no allocation and no lock. */
TINFER_API tinfer_status tinfer_infer(tinfer_context *context, const tinfer_op *op,
                                      const tinfer_value *args, size_t count,
                                      tinfer_result *result);

/* Infers the dtypes alone, faster, and without asking the fallback or checking that shapes and
 * devices agree. `dtypes` has room for one for each return of the schema. A list gets the dtype
 * that its items share, or TINFER_DTYPE_UNKNOWN. */
TINFER_API tinfer_status tinfer_infer_dtypes(tinfer_context *context, const tinfer_op *op,
                                             const tinfer_value *args, size_t count,
                                             tinfer_dtype *dtypes, tinfer_error *error);

/* For callbacks: appends a copy of `output` and of all that it points to. Null strides become the
 * contiguous ones, and a fresh output's `storage_bytes` of 0 becomes the size that it needs.
 *
 * Add them in the schema's order. Only where it returns a list among other things does each need
 * its `return_index`. Outputs that do not suit the schema make the call TINFER_FAILED. */
TINFER_API tinfer_status tinfer_result_add(tinfer_result *result, const tinfer_output *output);

#endif
