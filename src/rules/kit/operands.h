/* The types that a shape family takes, and how the engine's values become them. */
#ifndef TINFER_RULES_KIT_OPERANDS_H
#define TINFER_RULES_KIT_OPERANDS_H

#include "rules/kit/call.h"

typedef tensor optional_tensor; /* null for None */

/* Any of these may hold None. */
typedef const tinfer_value *scalar_value, *string_value, *any_value;

/* Sizes, dims or any other integers. A lone int arrives as a list of one. */
typedef struct int_list {
    const int64_t *items;
    int count;
    bool given; /* false for None, whose count is 0 */
} int_list;

typedef struct tensor_list {
    const tinfer_value *items;
    int count;
} tensor_list;

typedef struct optional_int {
    int64_t value;
    bool given;
} optional_int;

typedef struct optional_double {
    double value;
    bool given;
} optional_double;

/* A tinfer_memory_format, or NO_FORMAT for None. */
typedef int memory_format;
enum { NO_FORMAT = -1 };

#define INTS(array, length) ((int_list){array, length, true})
#define DIMS(...)                                                                                  \
    INTS(((const int64_t[]){__VA_ARGS__}), sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
#define NO_DIMS INTS(NULL, 0)
#define NO_LIST ((int_list){NULL, 0, false})
#define SOME_INT(number) ((optional_int){number, true})
#define NO_INT ((optional_int){0, false})

static inline optional_tensor as_optional_tensor(any_value value)
{
    return is_none(value) ? NULL : value->as.tensor;
}

static inline optional_tensor tensor_at(tensor_list list, int index)
{
    return as_optional_tensor(&list.items[index]);
}

static inline tensor_list as_tensor_list(any_value value)
{
    return (tensor_list){value->as.items, is_none(value) ? 0 : (int)value->length};
}

static inline int_list as_int_list(any_value value)
{
    if (LIKELY(value->tag == TINFER_INT_LIST))
        return INTS(value->as.integers, (int)value->length);
    return is_none(value) ? NO_LIST : INTS(&value->as.integer, 1);
}

static inline optional_int as_optional_int(any_value value)
{
    return is_none(value) ? NO_INT : SOME_INT(value->as.integer);
}

static inline optional_double as_optional_double(any_value value)
{
    return (optional_double){is_none(value) ? 0 : value->as.real, !is_none(value)};
}

static inline bool as_bool(any_value value)
{
    return !is_none(value) && value->as.integer;
}

static inline tinfer_dtype as_dtype(any_value value)
{
    return is_none(value) ? TINFER_DTYPE_UNKNOWN : (tinfer_dtype)value->as.integer;
}

static inline memory_format as_memory_format(any_value value)
{
    return is_none(value) ? NO_FORMAT : (memory_format)value->as.integer;
}

/* The out= tensor for a return, for the few kernels whose result depends on it. Null in other
 * forms. */
static inline optional_tensor out_argument_at(const rule_call *call, int index)
{
    any_value destination;

    if (call->op->form != FORM_OUT || index >= call->op->destination_count)
        return NULL;
    destination = &call->args[call->op->first_destination + index];
    return destination->tag == TINFER_TENSOR ? destination->as.tensor : NULL;
}

static inline optional_tensor out_argument(const rule_call *call)
{
    return out_argument_at(call, 0);
}

/* Of a `bool[N]`, such as an output mask. */
static inline bool flag_at(any_value flags, uint32_t index)
{
    return flags->tag == TINFER_LIST && index < flags->length && as_bool(&flags->as.items[index]);
}

/* Of an output mask, which is None for an operator that gives every gradient. */
static inline bool is_wanted(any_value mask, uint32_t index)
{
    return is_none(mask) || flag_at(mask, index);
}

/* The real part of a number that is no symbol; 0 for None. */
static inline double scalar_real(scalar_value number)
{
    switch (number->tag) {
    case TINFER_DOUBLE:
        return number->as.real;
    case TINFER_COMPLEX:
        return number->as.complex_number->real;
    case TINFER_INT:
    case TINFER_BOOL:
        return (double)number->as.integer;
    default:
        return 0;
    }
}

/* For the generated shape_rule of each family. */
static inline any_value bound_operand(const rule_call *call, const tinfer_value *args,
                                      uint16_t bound)
{
    return bound < BOUND_CONSTANT ? &args[bound]
                                  : &call->op->table->constants[bound - BOUND_CONSTANT];
}

#endif
