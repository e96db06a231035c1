/* Fourier transforms, laid out as PyTorch's MKL kernels leave them. */
#ifndef TINFER_RULES_ATEN_LINALG_FOURIER_H
#define TINFER_RULES_ATEN_LINALG_FOURIER_H

#include "rules/kit/rule.h"

/* _fft_c2c, _fft_r2c and _fft_c2r, whose dims are never negative. */
RULE fft_c2c(rule_call *call, tensor self, int_list dims);
RULE fft_r2c(rule_call *call, tensor self, int_list dims, bool onesided);
RULE fft_c2r(rule_call *call, tensor self, int_list dims, tinfer_dim last_size);

static inline tinfer_dim half_spectrum(rule_call *call, tinfer_dim points)
{
    return dim_add(call, dim_div(call, points, 2), 1);
}

static inline int_list all_but_last(int_list dims)
{
    return INTS(dims.items, dims.count - 1);
}

#endif
