/* Values from and to the notation, for tests. */
#ifndef TINFER_TESTS_VALUES_H
#define TINFER_TESTS_VALUES_H

#include "support/expect.h"

/* A context that is freed when the test ends. */
tinfer_context *test_context(void);

/* These last until the test ends. */
tinfer_value parsed(const char *source);
const char *written(tinfer_value value);
const char *message_of(const tinfer_error *error);

/* `before`, `count` times `middle`, then `after`. */
const char *repeated(const char *before, const char *middle, size_t count, const char *after);

#endif
