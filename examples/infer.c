/* Asks what adding two tensors would give, and why a matrix product would fail.
 *
 *   cc infer.c $(pkg-config --cflags --libs tinfer) */
#include <stdio.h>

#include <tinfer/tinfer.h>

static tinfer_status print_answer(const tinfer_op *op, const tinfer_value *args, size_t count)
{
    char memory[TINFER_RESULT_BYTES], line[256];
    tinfer_result result;

    tinfer_result_init(&result, memory, sizeof memory);

    tinfer_status status = tinfer_infer(NULL, op, args, count, &result);
    if (status != TINFER_OK) {
        tinfer_error_format(NULL, &result.error, line, sizeof line);
        printf("%s: %s\n", tinfer_status_name(status), line);
        return status;
    }

    const tinfer_tensor *output = &result.outputs[0].tensor;
    tinfer_result_format(NULL, op, &result, line, sizeof line);
    printf("%s: torch.%s, rank %d, %lld bytes\n", line,
           tinfer_dtype_name(output->dtype, TINFER_NAME_TORCH), (int)output->rank,
           (long long)output->storage_bytes);
    return status;
}

int main(void)
{
    /* Find a handle once, and keep it. */
    const tinfer_op *add = tinfer_op_find(NULL, "aten", "add", "Tensor", 0);
    const tinfer_op *mm = tinfer_op_find(NULL, "aten", "mm", NULL, 0);

    tinfer_tensor counts = {.dtype = TINFER_I32, .rank = 2, .sizes = (tinfer_dim[]){2, 3}};
    tinfer_tensor bias = {.dtype = TINFER_F32, .rank = 1, .sizes = (tinfer_dim[]){3}};
    tinfer_value terms[] = {tinfer_tensor_value(&counts), tinfer_tensor_value(&bias)};
    tinfer_value factors[] = {tinfer_tensor_value(&counts), tinfer_tensor_value(&counts)};

    return print_answer(add, terms, 2) != TINFER_OK ||
           print_answer(mm, factors, 2) != TINFER_INVALID;
}
