#include "engine/recorded.h"

#include <stdio.h>
#include <string.h>

#define PICK(choices) ((choices)[next_random(sizeof(choices) / sizeof *(choices))])

enum { MOST_TARGETS = 16, LEAST_CALLS = 2500 };

static const tinfer_dtype floats[] = {TINFER_F32, TINFER_F64, TINFER_F16, TINFER_BF16};
static const tinfer_dtype dtypes[] = {TINFER_F32, TINFER_F64, TINFER_F16,  TINFER_BF16, TINFER_I64,
                                      TINFER_I32, TINFER_I16, TINFER_I8,   TINFER_U8,   TINFER_B8,
                                      TINFER_C64, TINFER_C32, TINFER_C128, TINFER_U16};

static size_t next_random(size_t limit)
{
    static uint64_t state = 11;

    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % limit;
}

/* On either side of each limit of a dtype. */
static tinfer_value any_number(void)
{
    static const int64_t integers[] = {0,   1,    2,     -1,    127,    128,   255,
                                       256, -129, 32768, 65504, -65504, 65505, INT64_C(1) << 31};
    static const double reals[] = {0, 0.5, -1, 65504, 65505, 1e39};

    return next_random(3)   ? tinfer_int(PICK(integers))
           : next_random(6) ? tinfer_double(PICK(reals))
                            : tinfer_bool(true);
}

/* Mostly `from` becomes `to` throughout, so that many variations stay valid. */
static tinfer_dtype varied_dtype(tinfer_dtype given, tinfer_dtype *from, tinfer_dtype to)
{
    *from = *from ? *from : given;
    return !next_random(8) ? PICK(dtypes) : given == *from ? to : given;
}

static void vary(tinfer_value *value, const char *type, tinfer_dtype *from, tinfer_dtype to)
{
    tinfer_tensor *given = (tinfer_tensor *)value->as.tensor;

    for (uint32_t i = 0; value->tag == TINFER_LIST && i < value->length; i++)
        vary((tinfer_value *)&value->as.items[i], type, from, to);
    if (value->tag == TINFER_TENSOR && !strchr(type, '!') && !next_random(12))
        *given = (tinfer_tensor){.dtype = next_random(2) ? TINFER_I64 : TINFER_F64,
                                 .flags = TINFER_TENSOR_WRAPPED_NUMBER};
    else if (value->tag == TINFER_TENSOR && !given->contents)
        given->dtype = varied_dtype(given->dtype, from, to);
    else if (strstr(type, "ScalarType") && next_random(2))
        *value = tinfer_dtype_value(next_random(2) ? to : PICK(dtypes));
    else if (value->tag != TINFER_LIST && !strstr(type, "ScalarType") && strstr(type, "Scalar") &&
             next_random(2))
        *value = any_number();
    if (type[strlen(type) - 1] == '?' && !next_random(8))
        *value = tinfer_none();
}

static void check_line(tinfer_context *context, const tinfer_op *op, tinfer_value args,
                       void (*check)(recorded_call), int variations)
{
    for (int variation = 0; variation <= variations; variation++) {
        tinfer_value *copy = tinfer_value_copy(args), *items = (tinfer_value *)copy->as.items;
        tinfer_dtype from = TINFER_DTYPE_UNKNOWN, to = PICK(dtypes);

        tinfer_context_set_default_dtype(context, variation ? PICK(floats) : TINFER_F32);
        for (size_t i = 0; variation && i < args.length; i++)
            vary(&items[i], tinfer_op_argument(op, i).type, &from, to);
        check((recorded_call){context, op, items, args.length});
        tinfer_value_free(copy);
    }
}

void check_recorded_calls(void (*check)(recorded_call), int variations)
{
    FILE *file = fopen(TESTS_FOLDER "/engine/recorded.calls", "r");
    tinfer_context *contexts[MOST_TARGETS];
    size_t count = 0, calls = 0;
    char line[1024];

    cr_assert(file);
    for (; !count || tinfer_known_target(count - 1); count++)
        tinfer_context_create(count ? tinfer_known_target(count - 1) : "auto", &contexts[count],
                              NULL);
    while (fgets(line, sizeof line, file)) {
        const tinfer_op *op;
        tinfer_value *args;

        if (*line == '#')
            continue;
        if (tinfer_call_parse(contexts[0], line, strlen(line), &op, &args, NULL) != TINFER_OK)
            cr_assert_fail("cannot read %s", line);
        for (size_t i = 0; i < count; i++)
            if (!i || tinfer_op_in(contexts[i], op) != op)
                check_line(contexts[i], op, *args, check, variations);
        tinfer_value_free(args);
        calls++;
    }
    cr_expect_geq(calls, LEAST_CALLS);
    while (count--)
        tinfer_context_free(contexts[count]);
    fclose(file);
}

const char *text_of(recorded_call call)
{
    static char text[2048];
    size_t length = tinfer_target_format(call.context, text, sizeof text);

    length += (size_t)snprintf(
        text + length, sizeof text - length, ", default %s: ",
        tinfer_dtype_name(tinfer_context_default_dtype(call.context), TINFER_NAME_NOTATION));
    tinfer_call_format(call.context, call.op, call.args, call.count, text + length,
                       sizeof text - length);
    return text;
}
