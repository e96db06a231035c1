/* Tests in the notation. The expected side comes from the real kernel:
 * scripts/python -m tinfer.prober.eager CALL */
#ifndef TINFER_TESTS_EXPECT_H
#define TINFER_TESTS_EXPECT_H

#include <criterion/criterion.h>
#include <tinfer/tinfer.h>

/* The line that the command would print. It lasts until this thread asks again. */
const char *answer_in(tinfer_context *context, const char *call);

/* Each of these reads the call in a new context with no fallback, whose target is the prober's own.
 * tests/python/test_rule_examples.py replays those of tests/rules on the real kernels. */
void expect(const char *call, const char *result);
void expect_error(const char *call, const char *words_in_message);
void expect_no_rule(const char *call);
void expect_raises(tinfer_exception exception, const char *call);

/* For another target. `result` may be "error" or "no rule". */
void expect_on(const char *target, const char *call, const char *result);

#endif
