#include "support/expect.h"

#include <stdio.h>
#include <string.h>

#define USUAL_TARGET "cpu,threads=1,isa=avx2"

static _Thread_local tinfer_exception last_exception;

const char *answer_in(tinfer_context *context, const char *call)
{
    static _Thread_local char line[4096], memory[8 * TINFER_RESULT_BYTES];
    const tinfer_op *op = NULL;
    tinfer_value *args = NULL;
    tinfer_result result;
    tinfer_status status;

    tinfer_result_init(&result, memory, sizeof memory);
    status = tinfer_call_parse(context, call, strlen(call), &op, &args, &result.error);
    if (status == TINFER_OK)
        status = tinfer_infer(context, op, args->as.items, args->length, &result);
    if (status == TINFER_OK || status == TINFER_DATA_DEPENDENT) {
        tinfer_result_format(context, op, &result, line, sizeof line);
    } else {
        size_t length =
            (size_t)snprintf(line, sizeof line, status == TINFER_NO_RULE ? "no rule: " : "error: ");

        tinfer_error_format(context, &result.error, line + length, sizeof line - length);
        last_exception = result.error.exception;
    }
    tinfer_value_free(args);
    return line;
}

static const char *answer_afresh(const char *target, const char *call)
{
    tinfer_context *context;
    const char *line;

    cr_assert_eq(tinfer_context_create(target, &context, NULL), TINFER_OK);
    line = answer_in(context, call);
    tinfer_context_free(context);
    return line;
}

void expect(const char *call, const char *result)
{
    const char *line = answer_afresh(USUAL_TARGET, call);

    cr_expect(!strcmp(line, result), "%s\n  expected: %s\n  got:      %s", call, result, line);
}

void expect_error(const char *call, const char *words_in_message)
{
    const char *line = answer_afresh(USUAL_TARGET, call);

    cr_expect(strstr(line, "error: ") == line && strstr(line, words_in_message),
              "%s\n  expected: an error with \"%s\"\n  got:      %s", call, words_in_message, line);
}

void expect_no_rule(const char *call)
{
    const char *line = answer_afresh(USUAL_TARGET, call);

    cr_expect(strstr(line, "no rule: ") == line, "%s\n  expected: no rule\n  got:      %s", call,
              line);
}

void expect_raises(tinfer_exception exception, const char *call)
{
    expect_error(call, "");
    cr_expect_eq(last_exception, exception, "%s\n  expected: exception %d\n  got:      %d", call,
                 exception, last_exception);
}

void expect_on(const char *target, const char *call, const char *result)
{
    const char *line = answer_afresh(target, call);
    size_t length = strcspn(line, ":");

    cr_expect(length == strlen(result) && !strncmp(line, result, length),
              "%s on %s\n  expected: %s\n  got:      %s", call, target, result, line);
}
