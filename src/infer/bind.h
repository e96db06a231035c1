/* Fitting the values that a caller gives to the parameters of a schema. */
#ifndef TINFER_INFER_BIND_H
#define TINFER_INFER_BIND_H

#include "rules/row.h"

/* How well a value suits a parameter; overloads are chosen by this. */
typedef enum argument_fit {
    FIT_NONE,
    FIT_WRAPPED,  /* a number where a tensor is wanted */
    FIT_GOOD      /* as it is, or after a plain change such as 2 to 2.0 or to [2, 2] */
} argument_fit;

argument_fit fit_argument(const parameter *wanted, tinfer_value value);

#endif
