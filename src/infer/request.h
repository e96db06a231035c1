/* A call as its caller made it, on its way into the general path. */
#ifndef TINFER_INFER_REQUEST_H
#define TINFER_INFER_REQUEST_H

#include "rules/kit/call.h"

typedef struct request {
    tinfer_context *context; /* may be null */
    const tinfer_op *op;     /* the row of the context's table; the handle where it has none */
    const tinfer_value *args;
    size_t count;
    tinfer_dtype *dtypes; /* set when they alone are asked for */
} request;

/* These take any arguments at all, and any operator. */
tinfer_status answer_request(const request *asked, tinfer_result *result);
tinfer_status answer_dtypes_request(const request *asked, tinfer_error *error);

/* After TINFER_BUFFER_TOO_SMALL: sets `needed`, or gives the failure that more memory shows. */
tinfer_status report_needed_bytes(const request *asked, tinfer_result *result);

/* The general path itself, within the result's memory. */
tinfer_status answer_generally(const request *asked, tinfer_result *result, size_t *bytes_used);

/* Its last step, for a call that the fast path has typed and whose family has declined. */
tinfer_status answer_declined(const rule_call *declined, tinfer_context *context);

#endif
