/* What the tests of assumptions share. Where no context is given, it is test_context(). */
#ifndef TINFER_TESTS_SYMBOLS_LISTING_H
#define TINFER_TESTS_SYMBOLS_LISTING_H

#include "support/values.h"

/* "a == b;seq <= 512". It lasts until the next call. */
const char *assumptions_in(const tinfer_context *context);

/* The same, each after its reason: "guard a != 1". */
const char *reasoned_assumptions(void);

tinfer_dim dim_of(const char *text);
tinfer_status assume(const char *relation);

#endif
