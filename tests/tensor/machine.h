/* A small executor for tests of the lazy record, whose elements are doubles whatever the dtype.
 *
 * It has full, rand, neg, add, div, frexp and their in-place and out= forms on tensors of one
 * shape, and fails a division by zero. Any other operator just gets outputs of zeros. */
#ifndef TINFER_TESTS_MACHINE_H
#define TINFER_TESTS_MACHINE_H

#include "support/values.h"

#include <stdatomic.h>
#include <tinfer/lazy.h>

typedef struct machine {
    tinfer_trace *trace;
    size_t runs, draws;
    atomic_long buffers;
    char log[512];                                           /* the first operators that ran */
    void (*observer)(struct machine *, const tinfer_step *); /* sees each step first */
    void *observed;
} machine;

/* The hook, for vectors. */
tinfer_status rehearse(void *user, const tinfer_step *step, void **replay);

tinfer_status try_to_start(machine *started, tinfer_context *context);
void start(machine *started);

/* Frees the trace, and checks that no buffer is left. */
void stop(machine *stopped);

/* Takes "add.Tensor". */
const tinfer_op *op_named(const char *name);

#define T(lazy) tinfer_tensor_value(tinfer_lazy_tensor(lazy))
#define ARGS(...)                                                                                  \
    (const tinfer_value[]){__VA_ARGS__},                                                           \
        sizeof((tinfer_value[]){__VA_ARGS__}) / sizeof(tinfer_value)

/* The one output of a call that must be valid. */
tinfer_lazy *apply(machine *on, const char *name, const tinfer_value *args, size_t count);

#define RELEASE(...)                                                                               \
    release_all((tinfer_lazy *[]){__VA_ARGS__},                                                    \
                sizeof((tinfer_lazy *[]){__VA_ARGS__}) / sizeof(void *))
void release_all(tinfer_lazy *const *tensors, size_t count);

/* A pending vector of one value. */
tinfer_lazy *filled(machine *on, int64_t length, double value);

/* `step`, with itself added `length` times by as many pending calls. */
tinfer_lazy *chain(machine *on, tinfer_lazy *step, long length);

/* The element at this place in row order. */
double element(const tinfer_lazy *lazy, int64_t place);

#endif
