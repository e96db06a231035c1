/* The calls that a benchmark makes, read beforehand. */
#ifndef TINFER_BENCH_CALLS_H
#define TINFER_BENCH_CALLS_H

#include <tinfer/tinfer.h>

typedef struct call {
    const tinfer_op *op;
    const tinfer_value *args;
    size_t count;
} call;

typedef struct call_list {
    call *items;
    size_t count;
} call_list;

/* These end the program on a failure. What they give lasts as long as the program. */
tinfer_context *new_context(void);
call parse_call(tinfer_context *context, const char *text);
call_list read_calls(tinfer_context *context, const char *path);

/* Zeroed. */
void *allocate(size_t count, size_t size);

__attribute__((noreturn, format(printf, 1, 2))) void give_up(const char *format, ...);

#endif
