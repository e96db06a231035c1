/* A context holds the options of inference, the fallback, custom operators and symbols.
 *
 * Functions that infer, look up or format take a null context as one with the default options.
 * Threads may share a context while none of them changes it. Setting an option and registering an
 * operator change it, as does any call of an ONNX operator, or that takes or makes a symbol. */
#ifndef TINFER_CONTEXT_H
#define TINFER_CONTEXT_H

#include <tinfer/target.h>
#include <tinfer/value.h>

typedef struct tinfer_result tinfer_result;

/* Makes a context whose answers are those of `target`'s kernels, as target.h spells it. Null is
 * "auto". The caller frees the context. */
TINFER_API tinfer_status tinfer_context_create(const char *target, tinfer_context **context,
                                               tinfer_error *error);
TINFER_API void tinfer_context_free(tinfer_context *context); /* takes null */

/* As torch.set_default_dtype: f16, bf16, f32 (at first) or f64. */
TINFER_API tinfer_status tinfer_context_set_default_dtype(tinfer_context *context,
                                                          tinfer_dtype dtype);
TINFER_API tinfer_dtype tinfer_context_default_dtype(const tinfer_context *context);

/* When set, a call that the target has no kernel for gets the rule's answer rather than
 * TINFER_NO_KERNEL. This is for backends that have more kernels than the target. */
TINFER_API void tinfer_context_assume_kernels(tinfer_context *context, bool assume);

/* Gives `context` the target, the options above and the fallback of `source`, which may be null.
 * Its symbols and custom operators stay its own, so one set of symbols can serve several targets.
 */
TINFER_API void tinfer_context_copy_options(tinfer_context *context, const tinfer_context *source);

/* Answers a call by adding outputs with tinfer_result_add, or fails after tinfer_error_set on
 * `result->error`; TINFER_NO_RULE declines. `args` holds every argument of the schema, with its
 * type: a number given for a tensor arrives as a wrapped number, and strides are filled in.
 *
 * It runs on the caller's thread, so on several at once if they share the context, and may be asked
 * again about one call when the result is too small. Its `user` stays the caller's. */
typedef tinfer_status tinfer_callback(void *user, tinfer_context *context, const tinfer_op *op,
                                      const tinfer_value *args, size_t count,
                                      tinfer_result *result);

/* The fallback is asked only when no rule matches, never when a rule answers or rejects.
 * A null `fallback` removes it. */
TINFER_API void tinfer_context_set_fallback(tinfer_context *context, tinfer_callback *fallback,
                                            void *user);

/* How a custom operator is typed: by named rules, or by a callback, or (all null) by the fallback
 * alone. */
typedef struct tinfer_op_rules {
    const char *dtype; /* as in a typing table: "float(promote(x, y))" */
    const char *shape; /* as in a binding: "binary(x, y)" */
    tinfer_callback *callback;
    void *user;
} tinfer_op_rules;

/* Registers "mylib::scale(Tensor x, float factor=1.0) -> Tensor". The strings are copied, and the
 * handle lasts as long as the context. `rules` and `op` may be null. */
TINFER_API tinfer_status tinfer_context_register(tinfer_context *context, const char *schema,
                                                 const tinfer_op_rules *rules, const tinfer_op **op,
                                                 tinfer_error *error);

#endif
