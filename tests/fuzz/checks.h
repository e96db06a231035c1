/* What the libFuzzer targets share. Beside the sanitizers, these hold the library to its headers.
 */
#ifndef TINFER_TESTS_FUZZ_CHECKS_H
#define TINFER_TESTS_FUZZ_CHECKS_H

#include <tinfer/tinfer.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define CHECK(condition) ((condition) ? (void)0 : report_failure(#condition))
_Noreturn void report_failure(const char *condition);

tinfer_context *new_context(void);

/* Its message must be one line that is not empty. */
void check_error(const tinfer_context *context, const tinfer_error *error);

/* Infers the call in each way, and checks that the answers are well formed and agree. */
void check_call(tinfer_context *context, const tinfer_op *op, const tinfer_value *args,
                size_t count);

#endif
