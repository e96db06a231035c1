/* Reading and writing the call notation: add.Tensor(i32[2,3], f32[3], alpha=2).
 * Reading a symbolic size interns it in the context, which must then be neither null nor in use by
 * another thread. What is read does not point into `source`. */
#ifndef TINFER_NOTATION_H
#define TINFER_NOTATION_H

#include <tinfer/infer.h>

/* Reads a call. `*args` is a tuple of all the schema's arguments, with the defaults filled in; the
 * caller frees it with tinfer_value_free. */
TINFER_API tinfer_status tinfer_call_parse(tinfer_context *context, const char *source,
                                           size_t length, const tinfer_op **op, tinfer_value **args,
                                           tinfer_error *error);

/* Reads one value, which the caller frees with tinfer_value_free. */
TINFER_API tinfer_status tinfer_value_parse(tinfer_context *context, const char *source,
                                            size_t length, tinfer_value **value,
                                            tinfer_error *error);

/* Registers the custom operators of a file: each a schema on a line, and then its rules on lines
 * that begin with `dtype` and `shape`. After a failure, which names the line, none is registered.
 */
TINFER_API tinfer_status tinfer_context_register_all(tinfer_context *context, const char *source,
                                                     size_t length, tinfer_error *error);

TINFER_API size_t tinfer_value_format(const tinfer_context *context, tinfer_value value,
                                      char *buffer, size_t capacity);
TINFER_API size_t tinfer_call_format(const tinfer_context *context, const tinfer_op *op,
                                     const tinfer_value *args, size_t count, char *buffer,
                                     size_t capacity);

/* The outputs of a call of `op`: "(f16[4,1], i64[4,1])". */
TINFER_API size_t tinfer_result_format(const tinfer_context *context, const tinfer_op *op,
                                       const tinfer_result *result, char *buffer, size_t capacity);

#endif
