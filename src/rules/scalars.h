/* Checks on the value of a Scalar, which no dtype rule can make. */
#ifndef TINFER_RULES_SCALARS_H
#define TINFER_RULES_SCALARS_H

#include "rules/operands.h"

COLD tinfer_status require_unusual_scalar_fits(rule_call *call, scalar_value number,
                                               tinfer_dtype dtype);

/* Scalar::to<T> throws where the conversion would overflow. None always fits. */
static inline tinfer_status require_scalar_fits(rule_call *call, scalar_value number,
                                                tinfer_dtype dtype)
{
    if (LIKELY(number->tag == TINFER_INT ? (uint64_t)number->as.integer <= INT8_MAX
                                         : number->tag == TINFER_DOUBLE && dtype == TINFER_F32 &&
                                               __builtin_fabs(number->as.real) < 1e38))
        return TINFER_OK;
    return require_unusual_scalar_fits(call, number, dtype);
}

#endif
