/* Python's arithmetic on 64-bit integers. */
#ifndef TINFER_TYPES_SYMBOLS_INTEGERS_H
#define TINFER_TYPES_SYMBOLS_INTEGERS_H

#include <tinfer/symbols.h>

static inline bool is_number(tinfer_dim dim)
{
    return dim >= TINFER_DIM_MIN;
}

/* The divisor is not 0, nor -1 under INT64_MIN. */
static inline int64_t floor_quotient(int64_t a, int64_t b)
{
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static inline int64_t floor_remainder(int64_t a, int64_t b)
{
    return a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
}

/* Not negative. Neither number is INT64_MIN. */
static inline int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;

        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}

/* False after an overflow or a division by zero. */
static inline bool compute_number(tinfer_dim_operation operation, int64_t a, int64_t b,
                                  int64_t *number)
{
    switch (operation) {
    case TINFER_DIM_ADD:
        return !__builtin_add_overflow(a, b, number);
    case TINFER_DIM_SUBTRACT:
        return !__builtin_sub_overflow(a, b, number);
    case TINFER_DIM_MULTIPLY:
        return !__builtin_mul_overflow(a, b, number);
    case TINFER_DIM_DIVIDE:
    case TINFER_DIM_REMAINDER:
        if (b == 0 || (a == INT64_MIN && b == -1))
            return false;
        *number = operation == TINFER_DIM_DIVIDE ? floor_quotient(a, b) : floor_remainder(a, b);
        return true;
    default:
        *number = (a < b) == (operation == TINFER_DIM_LESSER) ? a : b;
        return true;
    }
}

#endif
