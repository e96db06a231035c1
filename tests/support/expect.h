/* Tests in the notation. The expected side comes from the real kernel:
 * scripts/python -m tinfer.prober.eager CALL */
#ifndef TINFER_TESTS_EXPECT_H
#define TINFER_TESTS_EXPECT_H

#include <criterion/criterion.h>
#include <tinfer/tinfer.h>

/* The line that the command would print. It lasts until this thread asks again. */
const char *answer_in(tinfer_context *context, const char *call);

/* Each of these reads the call in a new context with no fallback. */
void expect(const char *call, const char *result);
void expect_error(const char *call, const char *words_in_message);
void expect_no_rule(const char *call);

#endif
