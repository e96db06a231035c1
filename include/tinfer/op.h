/* Finding operators and reading their schemas. Handles and strings of built-in operators are
 * static; those of custom ones last as long as their context. Any thread may read them. */
#ifndef TINFER_OP_H
#define TINFER_OP_H

#include <tinfer/value.h>

/* Finds ("aten", "add", "Tensor", 0), or gives null. A null or empty `overload` is the default one.
 * In a versioned domain, `version` is the highest one wanted; 0 is the newest.
 *
 * A handle works with any context. A context finds only what its release has, with the schema that
 * it has there; a null one also finds what the default release lacks. */
TINFER_API const tinfer_op *tinfer_op_find(const tinfer_context *context, const char *domain,
                                           const char *name, const char *overload, int version);

/* Lists the operators of the context's release: the first one after null, and null after the last.
 */
TINFER_API const tinfer_op *tinfer_op_next(const tinfer_context *context, const tinfer_op *op);

/* A handle tells the tags, rules and conditions of the default target, where that has the operator.
 * This gives one that tells the rules and conditions of the context's target, or `op` if its
 * release lacks it. */
TINFER_API const tinfer_op *tinfer_op_in(const tinfer_context *context, const tinfer_op *op);

TINFER_API const char *tinfer_op_domain(const tinfer_op *op);
TINFER_API const char *tinfer_op_name(const tinfer_op *op);
TINFER_API const char *tinfer_op_overload(const tinfer_op *op); /* "" for the default one */
TINFER_API int tinfer_op_version(const tinfer_op *op);          /* 0 in an unversioned domain */

/* PyTorch's tags: "core", "pointwise", "inplace_view" and so on. */
TINFER_API bool tinfer_op_has_tag(const tinfer_op *op, const char *tag);
TINFER_API bool tinfer_op_is_random(const tinfer_op *op);

enum {
    TINFER_PARAMETER_OPTIONAL = 1,     /* None is allowed */
    TINFER_PARAMETER_KEYWORD_ONLY = 2, /* after the `*` of the schema */
    TINFER_PARAMETER_ALIASED = 4,      /* has an alias mark */
    TINFER_PARAMETER_WRITTEN = 8,      /* the operator writes to it */
    TINFER_PARAMETER_LIST = 16,
    TINFER_PARAMETER_TENSOR = 32, /* a tensor, or a list of them */
    TINFER_PARAMETER_OPAQUE = 128 /* any value will do: a stream, a dict, a list of lists */
};

/* An argument or a return of a schema. */
typedef struct tinfer_parameter {
    const char *name;                  /* "" for an unnamed return */
    const char *type;                  /* as the schema writes it: "Tensor(a!)", "SymInt[2]?" */
    const tinfer_value *default_value; /* null when there is none */
    uint32_t flags;
} tinfer_parameter;

/* Past the count, a parameter is all zeros. */
TINFER_API size_t tinfer_op_argument_count(const tinfer_op *op);
TINFER_API tinfer_parameter tinfer_op_argument(const tinfer_op *op, size_t index);
TINFER_API size_t tinfer_op_return_count(const tinfer_op *op);
TINFER_API tinfer_parameter tinfer_op_return(const tinfer_op *op, size_t index);

/* The schema, as PyTorch prints it. */
TINFER_API size_t tinfer_op_format(const tinfer_op *op, char *buffer, size_t capacity);

typedef enum tinfer_rule_kind {
    TINFER_RULE_DTYPE = 0,  /* "promote(self, other)" */
    TINFER_RULE_SHAPE = 1,  /* "binary(self, other)" */
    TINFER_RULE_MISSING = 2 /* why there is no rule: "sparse" */
} tinfer_rule_kind;

/* The text of one of the operator's rules, for people to read; "" when it has none. */
TINFER_API const char *tinfer_op_rule(const tinfer_op *op, tinfer_rule_kind kind);

/* The same for a condition on dtypes, or null past the last: "self differs from mat2". The first
 * that holds gives a call its `status`. */
TINFER_API const char *tinfer_op_condition(const tinfer_op *op, size_t index,
                                           tinfer_status *status);

#endif
