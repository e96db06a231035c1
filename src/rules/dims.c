#include "rules/dims.h"

static bool divide(int64_t a, int64_t b, int64_t *quotient, int64_t *remainder)
{
    if (b == 0 || (a == INT64_MIN && b == -1))
        return false;
    *quotient = a / b;
    *remainder = a % b;
    if (*remainder && (*remainder < 0) != (b < 0)) {
        *quotient -= 1;
        *remainder += b;
    }
    return true;
}

static bool compute_number(dim_operation operation, int64_t a, int64_t b, int64_t *number)
{
    int64_t unwanted;

    switch (operation) {
    case DIM_ADD:
        return !__builtin_add_overflow(a, b, number);
    case DIM_SUB:
        return !__builtin_sub_overflow(a, b, number);
    case DIM_MUL:
        return !__builtin_mul_overflow(a, b, number);
    case DIM_DIV:
        return divide(a, b, number, &unwanted);
    case DIM_MOD:
        return divide(a, b, &unwanted, number);
    default:
        *number = (a < b) == (operation == DIM_MIN) ? a : b;
        return true;
    }
}

tinfer_dim compute_dim(rule_call *call, dim_operation operation, tinfer_dim a, tinfer_dim b)
{
    int64_t number;

    if (compute_number(operation, a, b, &number))
        return number;
    call->notes |= NOTE_OVERFLOW;
    return 1;
}

bool decide_dims(rule_call *call, dim_question question, tinfer_dim a, tinfer_dim b)
{
    if (!is_number(a) || !is_number(b))
        call->notes |= NOTE_UNDECIDED;
    return question == ASK_LESS ? a < b : question == ASK_MUST_BE_AT_MOST ? a <= b : a == b;
}
