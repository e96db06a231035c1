/* The ways into the engine must agree. tests/symbols/twins.c does the same for the symbolic form.
 */
#include "engine/recorded.h"

#include "infer/request.h"
#include "types/device.h"

enum { VARIATIONS = 24 };

typedef struct answer {
    tinfer_status status;
    tinfer_result result;
    char memory[4 * TINFER_RESULT_BYTES];
} answer;

static size_t answered, compared;

static bool is_answer(const answer *got)
{
    return got->status == TINFER_OK || got->status == TINFER_DATA_DEPENDENT;
}

static void ask(recorded_call call, answer *got)
{
    tinfer_result_init(&got->result, got->memory, sizeof got->memory);
    got->status = tinfer_infer(call.context, call.op, call.args, call.count, &got->result);
    answered += is_answer(got);
    compared++;
}

static bool same_output(const tinfer_output *one, const tinfer_output *other)
{
    return one->kind == other->kind && one->return_index == other->return_index &&
           one->argument == other->argument && one->item == other->item &&
           tinfer_value_equal(tinfer_tensor_value(&one->tensor),
                              tinfer_tensor_value(&other->tensor)) &&
           tinfer_value_equal(one->value ? *one->value : tinfer_none(),
                              other->value ? *other->value : tinfer_none());
}

static bool same_answer(const answer *one, const answer *other)
{
    char message[600], other_message[sizeof message];

    if (one->status != other->status || one->result.count != other->result.count ||
        one->result.source != other->result.source)
        return false;
    for (size_t i = 0; i < one->result.count; i++)
        if (!same_output(&one->result.outputs[i], &other->result.outputs[i]))
            return false;
    if (one->status == TINFER_OK)
        return true;
    tinfer_error_format(NULL, &one->result.error, message, sizeof message);
    tinfer_error_format(NULL, &other->result.error, other_message, sizeof other_message);
    return !strcmp(message, other_message) &&
           one->result.error.exception == other->result.error.exception;
}

static void check_general_path(recorded_call call)
{
    static answer fast, general;

    ask(call, &fast);
    tinfer_result_init(&general.result, general.memory, sizeof general.memory);
    general.status = answer_request(
        &(request){call.context, tinfer_op_in(call.context, call.op), call.args, call.count, NULL},
        &general.result);
    if (!same_answer(&fast, &general))
        cr_expect_fail("%s", text_of(call));
}

/* Moves all tensors to one device, and every so often one to another. */
static void move_tensors(tinfer_value *values, size_t count)
{
    static const tinfer_device devices[] = {{DEVICE_CPU, 0}, {DEVICE_META, 0}, {1, 1}};
    static unsigned turn;

    for (tinfer_value *value = values; value < values + count; value++) {
        if (value->tag == TINFER_LIST)
            move_tensors((tinfer_value *)value->as.items, value->length);
        if (value->tag == TINFER_TENSOR)
            ((tinfer_tensor *)value->as.tensor)->device =
                ++turn % 7 ? (tinfer_device){DEVICE_PRIVATE_USE, 1} : devices[turn % 3];
    }
}

static void check_general_path_on_devices(recorded_call call)
{
    move_tensors(call.args, call.count);
    check_general_path(call);
}

static void check_dtypes_alone(recorded_call call)
{
    static answer whole;
    tinfer_dtype dtypes[MAX_PARAMETERS];
    tinfer_status status =
        tinfer_infer_dtypes(call.context, call.op, call.args, call.count, dtypes, NULL);
    bool agrees;

    ask(call, &whole);
    agrees = status == TINFER_OK || !is_answer(&whole);
    for (size_t i = 0; agrees && is_answer(&whole) && i < whole.result.count; i++) {
        const tinfer_output *output = &whole.result.outputs[i];
        uint8_t index = output->return_index;

        if (index != TINFER_NOT_RETURNED && output->kind != TINFER_OUTPUT_UNDEFINED)
            agrees =
                dtypes[index] == output->tensor.dtype ||
                (!dtypes[index] && tinfer_op_return(call.op, index).flags & TINFER_PARAMETER_LIST);
    }
    if (!agrees)
        cr_expect_fail("%s", text_of(call));
}

static void expect_many_answers(void)
{
    cr_expect_geq(answered, compared / 4, "only %zu of %zu calls were valid", answered, compared);
}

TestSuite(paths, .fini = expect_many_answers);

Test(paths, the_fast_and_the_general_one_agree)
{
    check_recorded_calls(check_general_path, VARIATIONS);
}

Test(paths, they_agree_on_other_devices)
{
    check_recorded_calls(check_general_path_on_devices, VARIATIONS / 4);
}

Test(paths, the_dtypes_alone_are_those_of_the_whole_answer)
{
    check_recorded_calls(check_dtypes_alone, VARIATIONS);
}

Test(entries, look_at_each_dim_of_each_rank)
{
    const tinfer_op *detach = tinfer_op_find(NULL, "aten", "detach", NULL, 0);
    const tinfer_dim strides[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
    char memory[TINFER_RESULT_BYTES];
    tinfer_result result;

    tinfer_result_init(&result, memory, sizeof memory);
    for (int rank = 1; rank <= 9; rank++) {
        tinfer_dim sizes[] = {11, 12, 13, 14, 15, 16, 17, 18, 19};
        const tinfer_tensor self = {
            .dtype = TINFER_F32, .rank = rank, .sizes = sizes, .strides = strides};
        const tinfer_value argument = tinfer_tensor_value(&self);

        cr_assert_eq(tinfer_infer(NULL, detach, &argument, 1, &result), TINFER_OK);
        cr_expect_arr_eq(result.outputs->tensor.sizes, sizes, rank * sizeof *sizes);
        cr_expect_arr_eq(result.outputs->tensor.strides, strides, rank * sizeof *strides);
        for (int dim = 0; dim < rank; dim++) {
            sizes[dim] *= -1;
            cr_expect_eq(tinfer_infer(NULL, detach, &argument, 1, &result), TINFER_INVALID,
                         "a negative size at dim %d of %d", dim, rank);
            sizes[dim] *= -1;
        }
    }
}
