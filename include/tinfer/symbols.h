/* Symbolic sizes: integer expressions that a context interns, and what was assumed about them.
 * A symbolic dim means something only in the context that made it, and lasts as long as that does.
 *
 * A const context may be null, and threads may share it. Any other is changed, and so must not be
 * null or in use by another thread. Names and texts are copied. */
#ifndef TINFER_SYMBOLS_H
#define TINFER_SYMBOLS_H

#include <tinfer/value.h>

/* The symbol of this name, which lies in [min, max]; a name that is already known keeps the bounds
 * that it has. A null name makes a fresh symbol. Where the bounds meet, `*dim` is that number. */
TINFER_API tinfer_status tinfer_dim_symbol(tinfer_context *context, const char *name, int64_t min,
                                           int64_t max, tinfer_dim *dim, tinfer_error *error);

/* Reads "(height+1)//2". A name that is not yet known becomes a symbol of 1 or more. */
TINFER_API tinfer_status tinfer_dim_parse(tinfer_context *context, const char *source,
                                          size_t length, tinfer_dim *dim, tinfer_error *error);

/* Division and remainder are Python's. */
typedef enum tinfer_dim_operation {
    TINFER_DIM_ADD = 0,
    TINFER_DIM_SUBTRACT = 1,
    TINFER_DIM_MULTIPLY = 2,
    TINFER_DIM_DIVIDE = 3,
    TINFER_DIM_REMAINDER = 4,
    TINFER_DIM_LESSER = 5, /* min(left, right) */
    TINFER_DIM_GREATER = 6 /* max(left, right) */
} tinfer_dim_operation;

/* `*dim` is unknown if an operand is, or if the expression passes the size limit. A division by
 * zero, and numbers that overflow, are TINFER_INVALID. */
TINFER_API tinfer_status tinfer_dim_compute(tinfer_context *context, tinfer_dim_operation operation,
                                            tinfer_dim left, tinfer_dim right, tinfer_dim *dim,
                                            tinfer_error *error);

/* Works the dim out again under the assumptions that have been made since it was computed. */
TINFER_API tinfer_status tinfer_dim_simplify(tinfer_context *context, tinfer_dim *dim,
                                             tinfer_error *error);

/* Lists the symbols in a dim, each once and at most `capacity` of them. Gives how many it listed.
 */
TINFER_API size_t tinfer_dim_symbols(const tinfer_context *context, tinfer_dim dim,
                                     tinfer_dim *symbols, size_t capacity);

/* Bounds that hold under the assumptions; INT64_MIN and INT64_MAX where there is none. */
TINFER_API void tinfer_dim_bounds(tinfer_context *context, tinfer_dim dim, int64_t *min,
                                  int64_t *max);

/* The name of a lone symbol, owned by the context; null for any other dim. */
TINFER_API const char *tinfer_dim_name(const tinfer_context *context, tinfer_dim dim);

TINFER_API size_t tinfer_dim_format(const tinfer_context *context, tinfer_dim dim, char *buffer,
                                    size_t capacity);

typedef struct tinfer_binding {
    const char *name;
    int64_t value;
} tinfer_binding;

/* Each symbol of `dim` must be bound, within its bounds. Assumptions are not checked. */
TINFER_API tinfer_status tinfer_dim_evaluate(const tinfer_context *context, tinfer_dim dim,
                                             const tinfer_binding *bindings, size_t count,
                                             int64_t *number, tinfer_error *error);

typedef enum tinfer_relation {
    TINFER_EQUAL = 0,
    TINFER_NOT_EQUAL = 1,
    TINFER_AT_MOST = 2
} tinfer_relation;

typedef struct tinfer_assumption {
    tinfer_dim left, right;
    tinfer_relation relation;
} tinfer_assumption;

/* What the rules had to assume, oldest first. An answer holds for the bindings that satisfy all of
 * them, and later calls build on them. Past the count, an assumption is 0 == 0. */
TINFER_API size_t tinfer_assumption_count(const tinfer_context *context);
TINFER_API tinfer_assumption tinfer_assumption_get(const tinfer_context *context, size_t index);

/* "seq <= 512" */
TINFER_API size_t tinfer_assumption_format(const tinfer_context *context,
                                           tinfer_assumption assumption, char *buffer,
                                           size_t capacity);

/* Adds what the caller knows: "past >= 1", "total == past + seq", "2 <= seq < 512". One that is
 * known not to hold is TINFER_INVALID, and adds nothing. */
TINFER_API tinfer_status tinfer_assume(tinfer_context *context, const char *source, size_t length,
                                       tinfer_error *error);
TINFER_API tinfer_status tinfer_assumption_add(tinfer_context *context,
                                               tinfer_assumption assumption, tinfer_error *error);

/* Puts the assumptions from `first` on in plainer terms: "1 <= a*b" becomes "1 <= a" and "1 <= b",
 * and those that follow from others go. */
TINFER_API tinfer_status tinfer_assumptions_restate(tinfer_context *context, size_t first,
                                                    tinfer_error *error);

/* Forgets all but the first `count`. Keep 0 between calls that have nothing to do with each other.
 */
TINFER_API void tinfer_assumptions_keep(tinfer_context *context, size_t count);

#endif
