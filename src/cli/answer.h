/* Answering one call after another, and printing each answer as a line. */
#ifndef TINFER_CLI_ANSWER_H
#define TINFER_CLI_ANSWER_H

#include "cli/cli.h"

typedef struct session {
    tinfer_context *context;
    bool dtypes_only, explain;
    bool may_load_fallback;
    bool keeps_symbols;
    tinfer_mark start; /* what each call goes back to otherwise */
    void *memory;      /* lent to `result` */
    text_buffer text;

    /* The last call's answer. */
    tinfer_status status;
    const tinfer_op *op; /* null when the call could not be read */
    tinfer_result result;
    size_t first_assumption;        /* those before it were printed with earlier answers */
    tinfer_dtype dtypes[UINT8_MAX]; /* with `dtypes_only`, in place of the outputs */
} session;

void answer_call(session *s, const char *call, size_t length);

/* To be called once the answer is printed. */
void finish_call(session *s);

static inline bool has_result(const session *s)
{
    return s->status == TINFER_OK || s->status == TINFER_DATA_DEPENDENT;
}

/* The table's condition that stopped the call, or null. */
static inline const char *condition_held(const session *s)
{
    return has_result(s) ? NULL : tinfer_error_condition(&s->result.error);
}

/* It lasts until `text` is used again. */
const char *spell_assumption(session *s, size_t index);

/* "rule", "callback" or "fallback" */
const char *source_name(tinfer_source source);

const char *dtype_name(tinfer_dtype dtype);

void print_answer(session *s);
void print_answer_as_json(session *s);

#endif
