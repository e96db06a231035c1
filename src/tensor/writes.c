#include "tensor/writes.h"

#include "types/dtype.h"

#include <string.h>

/* These update their running statistics, though their schemas do not say so. */
static const struct undeclared_writer {
    const char *name;
    uint8_t running_mean; /* running_var follows it */
    uint8_t training;     /* or NO_ARGUMENT: always */
} undeclared_writers[] = {{"native_batch_norm", 3, 5},
                          {"batch_norm", 3, 5},
                          {"_batch_norm_impl_index", 3, 5},
                          {"instance_norm", 3, 5},
                          {"batch_norm_update_stats", 1, NO_ARGUMENT}};

bool writes_undeclared(const tinfer_op *op, const tinfer_value *args, size_t index)
{
    for (size_t i = 0; i < sizeof undeclared_writers / sizeof *undeclared_writers; i++) {
        const struct undeclared_writer *writer = &undeclared_writers[i];

        if (index - writer->running_mean < 2 && !strcmp(tinfer_op_name(op), writer->name))
            return writer->training == NO_ARGUMENT || args[writer->training].as.integer;
    }
    return false;
}

bool tinfer_call_writes(const tinfer_op *op, const tinfer_value *args, size_t index)
{
    return index < op->argument_count && call_writes(op, args, index);
}

/* These replace each element of their first argument without looking at it. */
static bool is_filler(const tinfer_op *op)
{
    static const char names[][16] = {"_foreach_copy_", "_foreach_zero_", "bernoulli_", "cauchy_",
                                     "copy_",          "exponential_",   "fill_",      "geometric_",
                                     "log_normal_",    "normal_",        "random_",    "uniform_",
                                     "zero_"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (!strcmp(tinfer_op_name(op), names[i]))
            return true;
    return false;
}

static bool is_overwritten(const tinfer_op *op, size_t index)
{
    const unsigned out = TINFER_PARAMETER_WRITTEN | TINFER_PARAMETER_KEYWORD_ONLY;

    return !(op->flags & OP_CUSTOM) &&
           ((op_parameter(op, index)->flags & out) == out || (index == 0 && is_filler(op)));
}

/* The dims that have several elements must be those of a contiguous tensor, in some order. */
static bool covers_storage(const tinfer_tensor *tensor)
{
    tinfer_dim covered = 1;

    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->sizes[i] == 0)
            return storage_of(tensor)->buffer_bytes == 0;
    }
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->sizes[i] > 1 && tensor->strides[i] == covered) {
            covered *= tensor->sizes[i];
            i = -1;
        }
    }
    return tensor->offset == 0 &&
           (size_t)(covered * item_size(tensor->dtype)) >= storage_of(tensor)->buffer_bytes;
}

/* An out= argument is written with the geometry that the call gives it. */
static const tinfer_tensor *as_written(const tinfer_step *step, size_t index, size_t item)
{
    for (const tinfer_output *output = step->outputs; output < step->outputs + step->output_count;
         output++)
        if (output->kind == TINFER_OUTPUT_ARGUMENT && output->argument == index &&
            output->item == item)
            return &output->tensor;
    return tensor_item(&step->args[index], item);
}

bool needs_no_lost_contents(const tinfer_step *step)
{
    for (size_t i = 0; i < step->count; i++) {
        for (size_t j = 0; j < item_count(&step->args[i]); j++) {
            const tinfer_tensor *tensor = tensor_item(&step->args[i], j);

            if (tensor && tensor->storage && is_spoiled(storage_of(tensor)) &&
                !(is_overwritten(step->op, i) && covers_storage(as_written(step, i, j))))
                return false;
        }
    }
    return true;
}

void forget_lost_writes(const tinfer_step *step)
{
    for (size_t i = 0; i < step->count; i++) {
        for (size_t j = 0; is_overwritten(step->op, i) && j < item_count(&step->args[i]); j++) {
            const tinfer_tensor *tensor = tensor_item(&step->args[i], j);

            if (tensor && tensor->storage && covers_storage(as_written(step, i, j)))
                storage_of(tensor)->has_lost_write = false;
        }
    }
}
