/* Calls made from a fuzzer's bytes. Small bytes give what a rule is likely to accept, so that the
 * fuzzer gets past its first checks; large ones give extremes and values of the wrong type. */
#ifndef TINFER_TESTS_FUZZ_ARBITRARY_H
#define TINFER_TESTS_FUZZ_ARBITRARY_H

#include "fuzz/checks.h"

void check_arbitrary_call(tinfer_context *context, const tinfer_op *op, const uint8_t *data,
                          size_t size);

/* Gives one of the integers at which arithmetic goes wrong. */
int64_t extreme_integer(unsigned choice);

#endif
