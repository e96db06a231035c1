#include "tensor/machine.h"

#include <stdio.h>
#include <string.h>

/* Buffers come from a pool of the tests' own, so that the library's allocations can be counted and
 * failed alone. */
enum { MOST_ELEMENTS = 64, POOL_SIZE = 512 };

typedef struct buffer {
    atomic_bool is_taken;
    double elements[MOST_ELEMENTS];
} buffer;

static buffer pool[POOL_SIZE];

static buffer *new_buffer(machine *self)
{
    for (buffer *next = pool; next < pool + POOL_SIZE; next++) {
        if (!atomic_exchange(&next->is_taken, true)) {
            memset(next->elements, 0, sizeof next->elements);
            self->buffers++;
            return next;
        }
    }
    cr_assert_fail("too many buffers are alive");
    return NULL;
}

static void release(void *user, void *released)
{
    ((machine *)user)->buffers--;
    if (!atomic_exchange(&((buffer *)released)->is_taken, false))
        cr_assert_fail("a buffer was released twice");
}

static double *place_in(const void *memory, const tinfer_tensor *tensor, int64_t place)
{
    int64_t offset = tensor->offset;

    for (int i = tensor->rank - 1; i >= 0; place /= tensor->sizes[i--])
        offset += place % tensor->sizes[i] * tensor->strides[i];
    return &((buffer *)memory)->elements[offset % MOST_ELEMENTS];
}

static double operand(tinfer_value value, int64_t place)
{
    if (value.tag == TINFER_TENSOR && !value.as.tensor->contents)
        return *place_in(value.as.tensor->storage, value.as.tensor, place);
    value = value.tag == TINFER_TENSOR ? *value.as.tensor->contents : value;
    return value.tag == TINFER_DOUBLE ? value.as.real : (double)value.as.integer;
}

static bool is(const tinfer_step *step, const char *name)
{
    return !strncmp(tinfer_op_name(step->op), name, strlen(name));
}

static double compute(machine *self, const tinfer_step *step, int64_t place)
{
    const tinfer_value *args = step->args;

    if (is(step, "full"))
        return operand(args[1], place);
    if (is(step, "rand"))
        return step->replay ? ((const buffer *)step->replay)->elements[0] + (double)place + 1
                            : (double)++self->draws;
    if (is(step, "neg") || is(step, "frexp"))
        return -operand(args[0], place);
    if (is(step, "add"))
        return operand(args[0], place) + operand(args[2], place) * operand(args[1], place);
    return is(step, "div") ? operand(args[0], place) / operand(args[1], place) : 0;
}

static void fill_output(machine *self, const tinfer_step *step, size_t index)
{
    const tinfer_tensor *tensor = &step->outputs[index].tensor;
    const void *memory = tensor->storage;
    int64_t count = 1;

    if (step->outputs[index].kind == TINFER_OUTPUT_FRESH)
        memory = step->buffers[index] = new_buffer(self);
    for (int i = 0; i < tensor->rank; i++)
        count *= tensor->sizes[i];
    for (int64_t place = 0; place < count && place < MOST_ELEMENTS; place++)
        *place_in(memory, tensor, place) = compute(self, step, place);
}

static tinfer_status run(void *user, const tinfer_step *step, tinfer_error *error)
{
    machine *self = user;
    size_t logged = strlen(self->log);

    if (self->runs++ < 20)
        snprintf(self->log + logged, sizeof self->log - logged, logged ? " %s" : "%s",
                 tinfer_op_name(step->op));
    if (self->observer)
        self->observer(self, step);
    if (is(step, "div") && operand(step->args[1], 0) == 0)
        return tinfer_error_set(error, TINFER_FAILED, "division by zero");
    for (size_t i = 0; i < step->output_count; i++)
        if (step->outputs[i].kind < TINFER_OUTPUT_UNDEFINED)
            fill_output(self, step, i);
    return TINFER_OK;
}

tinfer_status rehearse(void *user, const tinfer_step *step, void **replay)
{
    machine *self = user;
    buffer *state = *replay = new_buffer(self);

    state->elements[0] = (double)self->draws;
    self->draws += (size_t)step->outputs->tensor.sizes[0];
    return TINFER_OK;
}

tinfer_status try_to_start(machine *started, tinfer_context *context)
{
    *started = (machine){0};
    return tinfer_trace_create(context, &(tinfer_executor){run, release, started}, &started->trace);
}

void start(machine *started)
{
    cr_assert_eq(try_to_start(started, NULL), TINFER_OK);
}

void stop(machine *stopped)
{
    tinfer_trace_free(stopped->trace);
    cr_expect_eq(stopped->buffers, 0);
}

const tinfer_op *op_named(const char *name)
{
    const char *dot = strchr(name, '.');
    char stem[64] = "";

    memcpy(stem, name, strcspn(name, "."));
    return tinfer_op_find(NULL, "aten", stem, dot ? dot + 1 : NULL, 0);
}

tinfer_lazy *apply(machine *on, const char *name, const tinfer_value *args, size_t count)
{
    tinfer_lazy *output = NULL;
    size_t room = 1;
    tinfer_error error;

    if (tinfer_lazy_apply(on->trace, op_named(name), args, count, &output, &room, &error))
        cr_assert_fail("%s", message_of(&error));
    return output;
}

void release_all(tinfer_lazy *const *tensors, size_t count)
{
    for (size_t i = 0; i < count; i++)
        tinfer_lazy_release(tensors[i]);
}

tinfer_lazy *filled(machine *on, int64_t length, double value)
{
    return apply(on, "full", ARGS(tinfer_int_list(&length, 1), tinfer_double(value)));
}

tinfer_lazy *chain(machine *on, tinfer_lazy *step, long length)
{
    const tinfer_op *add = op_named("add.Tensor");
    tinfer_lazy *sum = apply(on, "alias", ARGS(T(step))), *next = NULL;

    for (size_t room = 1; length > 0 && room == 1; length--, sum = next) {
        tinfer_lazy_apply(on->trace, add, ARGS(T(sum), T(step)), &next, &room, NULL);
        tinfer_lazy_release(sum);
    }
    return sum;
}

double element(const tinfer_lazy *lazy, int64_t place)
{
    void *memory = NULL;
    tinfer_error error;

    if (tinfer_lazy_materialize(lazy, &memory, &error) != TINFER_OK)
        cr_assert_fail("%s", message_of(&error));
    return *place_in(memory, tinfer_lazy_tensor(lazy), place);
}
