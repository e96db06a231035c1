/* Records three calls, prints the trace, and runs the one that a value needs on a tiny executor. */
#include <stdio.h>
#include <stdlib.h>
#include <tinfer/lazy.h>
#include <tinfer/op.h>

/* Adds or multiplies vectors of floats. libtinfer-torch has an executor for every operator. */
static tinfer_status run(void *add, const tinfer_step *step, tinfer_error *error)
{
    const tinfer_tensor *promised = &step->outputs[0].tensor;
    const float *left = step->args[0].as.tensor->storage, *right = step->args[1].as.tensor->storage;
    float *result = malloc((size_t)promised->storage_bytes);

    if (!result)
        return tinfer_error_set(error, TINFER_NO_MEMORY, "out of memory");
    printf("running %s\n", tinfer_op_name(step->op));
    for (tinfer_dim i = 0; i < promised->sizes[0]; i++)
        result[i] = step->op == add ? left[i] + right[i] : left[i] * right[i];
    step->buffers[0] = result;
    return TINFER_OK;
}

static void release(void *user, void *buffer)
{
    (void)user;
    free(buffer);
}

static void check(tinfer_status status, const tinfer_error *error)
{
    char message[256];

    if (status == TINFER_OK)
        return;
    tinfer_error_format(NULL, error, message, sizeof message);
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static tinfer_lazy *apply(tinfer_trace *trace, const tinfer_op *op, const tinfer_lazy *left,
                          const tinfer_lazy *right)
{
    tinfer_value args[] = {tinfer_tensor_value(tinfer_lazy_tensor(left)),
                           tinfer_tensor_value(tinfer_lazy_tensor(right))};
    tinfer_lazy *result = NULL;
    size_t count = 1;
    tinfer_error error;

    check(tinfer_lazy_apply(trace, op, args, 2, &result, &count, &error), &error);
    return result;
}

int main(void)
{
    const tinfer_op *add = tinfer_op_find(NULL, "aten", "add", "Tensor", 0);
    const tinfer_op *mul = tinfer_op_find(NULL, "aten", "mul", "Tensor", 0);
    const tinfer_executor executor = {run, release, (void *)add};
    const tinfer_tensor vector = {.dtype = TINFER_F32, .rank = 1, .sizes = (tinfer_dim[]){2}};
    float *numbers = malloc(2 * sizeof *numbers);
    tinfer_trace *trace = NULL;
    tinfer_lazy *x = NULL;
    tinfer_error error;
    void *buffer = NULL;
    char text[512];

    if (!numbers || tinfer_trace_create(NULL, &executor, &trace) != TINFER_OK)
        exit(1);
    numbers[0] = 3;
    numbers[1] = 4;
    check(tinfer_lazy_create(trace, &vector, numbers, &x, &error), &error);

    tinfer_lazy *doubled = apply(trace, add, x, x), *squared = apply(trace, mul, x, x);

    /* Nobody can ask for this result any more, so its call leaves the trace. */
    tinfer_lazy_release(apply(trace, add, doubled, squared));
    tinfer_trace_format(trace, TINFER_TRACE_NOTATION, text, sizeof text);
    fputs(text, stdout);

    check(tinfer_lazy_materialize(squared, &buffer, &error), &error);
    printf("%g %g\n", ((float *)buffer)[0], ((float *)buffer)[1]);

    tinfer_lazy_release(squared);
    tinfer_lazy_release(doubled);
    tinfer_lazy_release(x);
    tinfer_trace_free(trace);
    return 0;
}
