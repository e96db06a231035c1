/* Finding memory for a call. Only running it tells how much it takes. */
#include "infer/request.h"

#include "infer/engine.h"
#include "types/status.h"

#include <stdlib.h>

/* Enough for the longest lists and the highest ranks that the limits allow together. */
#define MOST_RESULT_BYTES ((size_t)1 << 29)

static tinfer_status answer_on_heap(const request *asked, size_t *bytes_used, tinfer_error *error)
{
    for (size_t size = (size_t)2 * TINFER_RESULT_BYTES; size <= MOST_RESULT_BYTES; size *= 2) {
        void *memory = malloc(size);
        tinfer_result trial;
        tinfer_status status;

        if (!memory)
            return out_of_memory(error);
        tinfer_result_init(&trial, memory, size);
        status = answer_generally(asked, &trial, bytes_used);
        free(memory);
        if (status != TINFER_BUFFER_TOO_SMALL) {
            *error = trial.error;
            return status;
        }
    }
    return tinfer_error_set(error, TINFER_OVER_LIMIT, "the result takes more than %zu MiB",
                            MOST_RESULT_BYTES >> 20);
}

tinfer_status report_needed_bytes(const request *asked, tinfer_result *result)
{
    size_t bytes_used = 0, assumed = tinfer_assumption_count(asked->context);
    tinfer_status status = answer_on_heap(asked, &bytes_used, &result->error);

    /* The trial's answer reaches nobody. */
    if (tinfer_assumption_count(asked->context) > assumed)
        tinfer_assumptions_keep(asked->context, assumed);
    if (is_answer(status) || status == TINFER_NO_RULE) {
        /* A rule that declines may have asked for the room of one output that it never gave. */
        result->needed = bytes_used + sizeof(tinfer_output) + 2 * _Alignof(tinfer_output);
        status = tinfer_error_set(&result->error, TINFER_BUFFER_TOO_SMALL,
                                  "the result needs %zu bytes", result->needed);
    }
    result->error.op = handle_of(asked->op);
    return status;
}

tinfer_status answer_request(const request *asked, tinfer_result *result)
{
    size_t bytes_used;
    tinfer_status status = answer_generally(asked, result, &bytes_used);

    return status == TINFER_BUFFER_TOO_SMALL ? report_needed_bytes(asked, result) : status;
}

tinfer_status answer_dtypes_request(const request *asked, tinfer_error *error)
{
    char memory[TINFER_RESULT_BYTES];
    tinfer_result result;
    tinfer_status status;
    size_t bytes_used;

    tinfer_result_init(&result, memory, sizeof memory);
    status = answer_generally(asked, &result, &bytes_used);
    if (status == TINFER_BUFFER_TOO_SMALL)
        status = answer_on_heap(asked, &bytes_used, &result.error);
    if (status != TINFER_OK && error) {
        *error = result.error;
        error->op = handle_of(asked->op);
    }
    return status;
}
