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

/* Gives a lone symbol the value that it has in the run at hand, in place of any that it had. Rules
 * then choose as they would for that value, and record guards. A value that the symbol's bounds or
 * the assumptions rule out is TINFER_INVALID. */
TINFER_API tinfer_status tinfer_dim_set_hint(tinfer_context *context, tinfer_dim symbol,
                                             int64_t value, tinfer_error *error);

/* The value of any dim at the hints. False unless they, or the assumptions, tell it. */
TINFER_API bool tinfer_dim_hint(tinfer_context *context, tinfer_dim dim, int64_t *value);

/* When set, a size that depends on a tensor's contents becomes a fresh symbol with bounds, where
 * the rule knows them, in place of TINFER_DIM_UNKNOWN. ONNX's rules always give one. */
TINFER_API void tinfer_context_name_unknown_sizes(tinfer_context *context, bool name);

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

/* Why an assumption was made. */
typedef enum tinfer_reason {
    TINFER_REASON_REQUIRED = 0, /* the call is invalid otherwise */
    TINFER_REASON_GUARD = 1,    /* a choice between valid cases, which followed the hints */
    TINFER_REASON_GUESS = 2,    /* such a choice, made without hints */
    TINFER_REASON_BOUND = 3,    /* a bound of a fresh symbol, which holds whatever the contents */
    TINFER_REASON_GIVEN = 4     /* the caller added it */
} tinfer_reason;

/* Past the count, TINFER_REASON_GIVEN. */
TINFER_API tinfer_reason tinfer_assumption_reason(const tinfer_context *context, size_t index);

/* "seq <= 512" */
TINFER_API size_t tinfer_assumption_format(const tinfer_context *context,
                                           tinfer_assumption assumption, char *buffer,
                                           size_t capacity);

/* Adds what the caller knows: "past >= 1", "total == past + seq", "2 <= seq < 512". One that is
 * known not to hold, or that the hints break, is TINFER_INVALID, and adds nothing. */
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

/* A moment in a context's life. All zeros is its start; other contents are the library's own. */
typedef struct tinfer_mark {
    uint64_t counts[3];
} tinfer_mark;

/* Rewinding forgets the symbols, expressions and assumptions that were made since the mark, and
 * frees their memory. The dims among them must not be used again. */
TINFER_API tinfer_mark tinfer_symbols_mark(const tinfer_context *context);
TINFER_API void tinfer_symbols_rewind(tinfer_context *context, tinfer_mark mark);

#endif
