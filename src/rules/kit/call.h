/* One call on its way through a shape family, and the ways in which it can fail. */
#ifndef TINFER_RULES_KIT_CALL_H
#define TINFER_RULES_KIT_CALL_H

#include "rules/kit/hints.h"
#include "rules/kit/row.h"
#include "types/limits.h"

#include <tinfer/infer.h>

/* Raised by helpers that return no status; the engine looks when the family has returned. */
enum { NOTE_OVERFLOW = 1, NOTE_UNDECIDED = 2, NOTE_DATA_DEPENDENT = 4 };

/* The result's memory is all that a call has: outputs grow from its start, all else from its end.
 */
struct rule_call {
    tinfer_output *next_output;
    char *unused;
    const tinfer_value *args;
    const tinfer_op *op;
    tinfer_result *result;
    struct symbol_table *symbols; /* null unless the call has symbolic sizes */
    const struct target *target;
    tinfer_device device;
    tinfer_dtype default_dtype;
    uint8_t notes;
    tinfer_dtype dtypes[MAX_PARAMETERS]; /* of the returns, from the typing table */
};

typedef const tinfer_tensor *tensor;

#define TRY(expression)                                                                            \
    do {                                                                                           \
        tinfer_status tried = (expression);                                                        \
        if (UNLIKELY(tried != TINFER_OK))                                                          \
            return tried;                                                                          \
    } while (0)

/* A message is a static pattern and up to eight numbers, which fill its holes in order:
 *
 *   {}   a number or a dim     {a}  an argument's name, from ARG(tensor)
 *   {t}  a dtype               {s}  a static string, from WORDS("...")
 *   {f}  a real number, from REAL(number)
 *   {T}  a tinfer_dtype_set, as "f32 or f64"; {A} the same with "and"
 *
 * The operator's name is put before it. */
#define invalid(call, ...) FAIL(call, TINFER_INVALID, __VA_ARGS__, 0)
#define no_kernel(call, ...)                                                                       \
    raising(call, TINFER_NOT_IMPLEMENTED_ERROR, FAIL(call, TINFER_NO_KERNEL, __VA_ARGS__, 0))
#define decline(call, ...) FAIL(call, TINFER_NO_RULE, __VA_ARGS__, 0)
#define over_limit(call, ...) FAIL(call, TINFER_OVER_LIMIT, __VA_ARGS__, 0)

/* For use where `call` is in scope. */
#define REQUIRE(condition, ...)                                                                    \
    do {                                                                                           \
        if (UNLIKELY(!(condition)))                                                                \
            return invalid(call, __VA_ARGS__);                                                     \
    } while (0)

/* A failure stands for a RuntimeError. These two name the class where the kernel raises another:
 *
 *   REQUIRE_AS(INDEX_ERROR, index < size, "index {} is out of range", index);
 *   TRY_AS(VALUE_ERROR, require_rank(call, self, 2)); */
#define REQUIRE_AS(exception, condition, ...)                                                      \
    do {                                                                                           \
        if (UNLIKELY(!(condition)))                                                                \
            return raising(call, TINFER_##exception, invalid(call, __VA_ARGS__));                  \
    } while (0)
#define TRY_AS(exception, check) TRY(raising(call, TINFER_##exception, check))

#define ARG(described) argument_of(call, described, NULL)
#define WORDS(string) ((int64_t)(intptr_t)(string))
#define REAL(number) (tinfer_double(number).as.integer)

#define FAIL(call, status, pattern, ...)                                                           \
    (record_failure(call, pattern, (const int64_t[]){__VA_ARGS__},                                 \
                    sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t) - 1),                 \
     status)
COLD void record_failure(rule_call *call, const char *pattern, const int64_t *numbers,
                         size_t count);

static inline tinfer_status raising(rule_call *call, tinfer_exception exception,
                                    tinfer_status status)
{
    if (UNLIKELY(status == TINFER_INVALID || status == TINFER_NO_KERNEL))
        call->result->error.exception = exception;
    return status;
}

/* Marks a descriptor as the `tensor` of a tinfer_output that a family made along the way. */
enum { TENSOR_INTERMEDIATE = 128 };

/* The argument that a tensor is or is a view of, or -1. `item` may be null. */
int argument_of(const rule_call *call, tensor described, uint32_t *item);

static inline size_t room_left(const rule_call *call)
{
    return (size_t)(call->unused - (char *)call->next_output);
}

/* Memory that lasts as long as the result. Null means TINFER_BUFFER_TOO_SMALL. */
static inline void *reserve(rule_call *call, size_t bytes)
{
    bytes = (bytes + 7) & ~(size_t)7;
    if (UNLIKELY(room_left(call) < bytes))
        return NULL;
    call->unused -= bytes;
    return call->unused;
}

#endif
