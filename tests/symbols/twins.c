/* Each call of a file gets twins in which some sizes are symbols. Under any binding that meets
 * the assumptions, a twin's answer must be that of the concrete call. */
#include "support/expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SYMBOLS = 12, TWINS = 3, BINDINGS = 12, LINE_BYTES = 1 << 14 };

typedef struct twin {
    tinfer_context *context;
    const tinfer_op *op;
    uint64_t chosen; /* of the distinct sizes, those that become symbols */
    size_t count;
    int64_t originals[MAX_SYMBOLS];
    tinfer_dim dims[MAX_SYMBOLS];
    tinfer_binding bindings[MAX_SYMBOLS];
} twin;

static int next_random(int limit)
{
    static uint64_t state = 7;

    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int)((state >> 33) % (uint64_t)limit);
}

/* Equal sizes become one symbol. */
static tinfer_dim symbol_for(twin *made, int64_t size, bool may_add)
{
    static const char *const names[MAX_SYMBOLS] = {"a", "b", "c", "d", "e", "f",
                                                   "g", "h", "i", "j", "k", "l"};
    size_t index = 0;

    while (index < made->count && made->originals[index] != size)
        index++;
    if (index == made->count) {
        if (size < 2 || !may_add || index == MAX_SYMBOLS)
            return size;
        made->originals[made->count++] = made->dims[index] = size;
        made->bindings[index] = (tinfer_binding){names[index], size};
        if (made->chosen >> index & 1)
            tinfer_dim_symbol(made->context, names[index], 1, INT64_MAX, &made->dims[index], NULL);
    }
    return made->dims[index];
}

/* A stride that spans another dim goes on spanning it. */
static tinfer_dim stride_for(twin *made, const tinfer_tensor *given, int dim)
{
    int64_t stride = given->strides[dim];
    tinfer_dim product = stride;

    for (int i = 0; i < given->rank; i++)
        if (given->sizes[i] > 1 && given->strides[i] > 0 &&
            given->sizes[i] * given->strides[i] == stride)
            tinfer_dim_compute(made->context, TINFER_DIM_MULTIPLY, stride_for(made, given, i),
                               symbol_for(made, given->sizes[i], true), &product, NULL);
    return product;
}

static void make_tensors_symbolic(twin *made, tinfer_value value)
{
    tinfer_dim sizes[64], strides[64];
    const tinfer_tensor *given = value.as.tensor;

    for (uint32_t i = 0;
         (value.tag == TINFER_LIST || value.tag == TINFER_TUPLE) && i < value.length; i++)
        make_tensors_symbolic(made, value.as.items[i]);
    if (value.tag != TINFER_TENSOR || given->contents || given->rank < 1 || !given->strides)
        return;
    for (int i = 0; i < given->rank; i++) {
        sizes[i] = symbol_for(made, given->sizes[i], true);
        strides[i] = stride_for(made, given, i);
    }
    memcpy((void *)given->sizes, sizes, (size_t)given->rank * sizeof *sizes);
    memcpy((void *)given->strides, strides, (size_t)given->rank * sizeof *strides);
}

static bool takes_sizes(tinfer_parameter wanted)
{
    return strstr(wanted.type, "SymInt") &&
           !strstr("stride padding dilation groups output_padding step", wanted.name);
}

static void make_symbolic(twin *made, tinfer_value *args)
{
    make_tensors_symbolic(made, *args);
    for (uint32_t i = 0; i < args->length; i++) {
        tinfer_value *value = (tinfer_value *)&args->as.items[i];
        bool is_list = value->tag == TINFER_INT_LIST;
        int64_t *items = is_list ? (int64_t *)value->as.integers : &value->as.integer;

        if ((!is_list && value->tag != TINFER_INT) || !takes_sizes(tinfer_op_argument(made->op, i)))
            continue;
        for (uint32_t j = 0; j < (is_list ? value->length : 1); j++) {
            tinfer_dim dim = symbol_for(made, items[j], !made->count || is_list);

            if (dim != items[j])
                value->tag = is_list ? TINFER_SYMINT_LIST : TINFER_SYMINT;
            items[j] = dim;
        }
    }
}

/* Unknown where it cannot be evaluated. */
static int64_t bound(const twin *made, tinfer_dim dim)
{
    int64_t number;

    return tinfer_dim_evaluate(made->context, dim, made->bindings, made->count, &number, NULL)
               ? TINFER_DIM_UNKNOWN
               : number;
}

static void bind_dims(const twin *made, const tinfer_dim *dims, int64_t count)
{
    for (int64_t i = 0; dims && i < count; i++)
        ((tinfer_dim *)dims)[i] = bound(made, dims[i]);
}

static void bind_value(const twin *made, tinfer_value *value)
{
    if (value->tag == TINFER_TENSOR) {
        bind_dims(made, value->as.tensor->sizes, value->as.tensor->rank);
        bind_dims(made, value->as.tensor->strides, value->as.tensor->rank);
    } else if (value->tag == TINFER_SYMINT) {
        *value = tinfer_int(bound(made, value->as.integer));
    } else if (value->tag == TINFER_SYMINT_LIST) {
        bind_dims(made, value->as.integers, value->length);
        value->tag = TINFER_INT_LIST;
    }
    for (uint32_t i = 0;
         (value->tag == TINFER_LIST || value->tag == TINFER_TUPLE) && i < value->length; i++)
        bind_value(made, (tinfer_value *)&value->as.items[i]);
}

static bool meets_assumptions(const twin *made)
{
    for (size_t i = 0; i < tinfer_assumption_count(made->context); i++) {
        tinfer_assumption assumed = tinfer_assumption_get(made->context, i);
        int64_t left = bound(made, assumed.left), right = bound(made, assumed.right);

        if (assumed.relation == TINFER_AT_MOST
                ? left > right
                : (left == right) != (assumed.relation == TINFER_EQUAL))
            return false;
    }
    return true;
}

/* A stride means nothing along a size of 1, and none does in an empty tensor. */
static bool same_output(const twin *made, const tinfer_output *symbolic,
                        const tinfer_output *concrete)
{
    const tinfer_tensor *ours = &symbolic->tensor, *real = &concrete->tensor;
    bool same =
        symbolic->kind == concrete->kind && ours->dtype == real->dtype && ours->rank == real->rank;
    bool same_layout = bound(made, ours->offset) == real->offset, is_empty = false;

    for (int i = 0; same && i < real->rank; i++) {
        same = bound(made, ours->sizes[i]) == real->sizes[i];
        is_empty |= real->sizes[i] == 0;
        if (ours->strides && real->strides && real->sizes[i] != 1)
            same_layout &= bound(made, ours->strides[i]) == real->strides[i];
    }
    if (same && symbolic->value && concrete->value) {
        tinfer_value *value = tinfer_value_copy(*symbolic->value);

        bind_value(made, value);
        same = tinfer_value_equal(*value, *concrete->value);
        tinfer_value_free(value);
    }
    return same && (same_layout || is_empty);
}

typedef struct answer {
    tinfer_status status;
    tinfer_result result;
    char memory[16 * TINFER_RESULT_BYTES];
} answer;

static bool ask(const twin *made, const tinfer_value *args, answer *got)
{
    tinfer_result_init(&got->result, got->memory, sizeof got->memory);
    got->status = tinfer_infer(made->context, made->op, args->as.items, args->length, &got->result);
    return got->status == TINFER_OK || got->status == TINFER_DATA_DEPENDENT;
}

static void print_case(const twin *made, const tinfer_value *args, const answer *got)
{
    char call[600], result[400];

    tinfer_call_format(made->context, made->op, args->as.items, args->length, call, sizeof call);
    if (got->status == TINFER_OK || got->status == TINFER_DATA_DEPENDENT)
        tinfer_result_format(made->context, made->op, &got->result, result, sizeof result);
    else
        tinfer_error_format(made->context, &got->result.error, result, sizeof result);
    fprintf(stderr, "  %s  ->  %s\n", call, result);
}

typedef struct tally {
    bool shows_declined;
    int calls, twins, declined, compared, wrong;
} tally;

/* The first binding is the call's own sizes. */
static bool agrees_when_bound(twin *made, const tinfer_value *args, const answer *symbolic,
                              int attempt, tally *counts)
{
    static answer concrete;
    bool is_answered = symbolic->status == TINFER_OK || symbolic->status == TINFER_DATA_DEPENDENT;
    tinfer_value *numbers;
    bool agrees;

    for (size_t i = 0; i < made->count; i++)
        made->bindings[i].value = !attempt || !next_random(3) ? made->originals[i]
                                  : next_random(2)            ? 1 + next_random(6)
                                                   : made->originals[i] * (1 + next_random(4));
    if (!meets_assumptions(made))
        return true;
    numbers = tinfer_value_copy(*args);
    bind_value(made, numbers);
    agrees = ask(made, numbers, &concrete) == is_answered &&
             concrete.result.count == symbolic->result.count;
    for (size_t i = 0; agrees && i < concrete.result.count; i++)
        agrees = same_output(made, &symbolic->result.outputs[i], &concrete.result.outputs[i]);
    counts->compared += concrete.status != TINFER_NO_RULE;
    agrees |= concrete.status == TINFER_NO_RULE || concrete.status == TINFER_BUFFER_TOO_SMALL;
    if (!agrees) {
        fputs("wrong:\n", stderr);
        print_case(made, args, symbolic);
        print_case(made, numbers, &concrete);
    }
    tinfer_value_free(numbers);
    return agrees;
}

static void check_twin(const char *line, uint64_t chosen, tally *counts)
{
    static answer symbolic;
    twin made = {.chosen = chosen};
    tinfer_value *args = NULL;

    tinfer_context_create("cpu", &made.context, NULL);
    if (!tinfer_call_parse(made.context, line, strlen(line), &made.op, &args, NULL) &&
        ask(&made, args, &symbolic)) {
        int attempt = 0;

        make_symbolic(&made, args);
        ask(&made, args, &symbolic);
        counts->twins++;
        if (symbolic.status == TINFER_NO_RULE) {
            counts->declined++;
            if (counts->shows_declined)
                print_case(&made, args, &symbolic);
            attempt = BINDINGS;
        }
        while (attempt < BINDINGS && agrees_when_bound(&made, args, &symbolic, attempt, counts))
            attempt++;
        counts->wrong += attempt < BINDINGS;
    }
    tinfer_value_free(args);
    tinfer_context_free(made.context);
}

static tally check_file(const char *path, bool shows_declined)
{
    FILE *file = fopen(path, "r");
    static char line[LINE_BYTES];
    tally counts = {.shows_declined = shows_declined};

    cr_assert(file);
    for (; fgets(line, sizeof line, file); counts.calls++)
        for (int i = 0; i < TWINS; i++)
            check_twin(line, i ? (uint64_t)next_random(1 << MAX_SYMBOLS) : UINT64_MAX, &counts);
    fclose(file);
    cr_expect_eq(counts.wrong, 0, "%d of %d twins are wrong", counts.wrong, counts.twins);
    cr_expect_geq(counts.compared, counts.twins * BINDINGS / 3,
                  "few bindings meet the assumptions");
    return counts;
}

/* TINFER_TWIN_CALLS may name another file of calls. */
Test(twins, agree_with_the_concrete_calls)
{
    const char *path = getenv("TINFER_TWIN_CALLS");
    tally counts = check_file(path ? path : TESTS_FOLDER "/symbols/calls.txt", true);

    cr_expect_eq(counts.declined, 0, "%d of %d twins are declined", counts.declined, counts.twins);
    cr_expect_eq(counts.twins, counts.calls * TWINS, "a concrete call has no answer");
}

/* Not every family takes symbols. */
Test(twins, of_every_overload_agree_or_are_declined)
{
    tally counts = check_file(TESTS_FOLDER "/engine/recorded.calls", false);

    cr_expect_leq(counts.declined, counts.twins / 4, "%d twins are declined", counts.declined);
}
