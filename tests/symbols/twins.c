/* Each call of a file gets twins in which some sizes are symbols, with and without hints. Under any
 * binding that meets the assumptions, a twin's answer must be that of the concrete call. */
#include "support/expect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SYMBOLS = 16, BINDINGS = 8, LINE_BYTES = 1 << 14 };

typedef enum hinting { NO_HINTS, OWN_HINTS, OTHER_HINTS } hinting;

typedef struct variety {
    hinting hints;
    bool takes_some;  /* only some of the sizes become symbols */
    bool takes_small; /* so do 0 and 1, and any symbol may be 0 */
    bool splits;      /* equal sizes of neighbouring arguments become two symbols */
} variety;

static const variety varieties[] = {
    {NO_HINTS, false, false, false},   {NO_HINTS, true, true, true},
    {OWN_HINTS, false, false, true},   {OWN_HINTS, true, true, false},
    {OTHER_HINTS, false, true, false}, {OTHER_HINTS, true, false, true}};
enum { TWINS = sizeof varieties / sizeof *varieties };

typedef struct twin {
    tinfer_context *context;
    const tinfer_op *op;
    variety kind;
    size_t count;
    int side, sides[MAX_SYMBOLS]; /* of the argument at hand, and of each symbol's first */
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
    static const char *const names[MAX_SYMBOLS] = {"a", "b", "c", "d", "e", "f", "g", "h",
                                                   "i", "j", "k", "l", "m", "n", "o", "p"};
    size_t index = 0;

    while (index < made->count &&
           (made->originals[index] != size || made->sides[index] != made->side))
        index++;
    if (index == made->count) {
        if (size < (made->kind.takes_small ? 0 : 2) || size > INT32_MAX || !may_add ||
            index == MAX_SYMBOLS)
            return size;
        made->originals[made->count++] = made->dims[index] = size;
        made->sides[index] = made->side;
        made->bindings[index] = (tinfer_binding){names[index], size};
        if (!made->kind.takes_some || next_random(2))
            tinfer_dim_symbol(made->context, names[index], !made->kind.takes_small, INT64_MAX,
                              &made->dims[index], NULL);
    }
    return made->dims[index];
}

/* A stride that spans another dim goes on spanning it. */
static tinfer_dim stride_for(twin *made, const tinfer_tensor *given, int dim)
{
    int64_t stride = given->strides[dim];
    tinfer_dim product = stride;

    for (int i = 0; i < given->rank; i++)
        if ((given->sizes[i] > 1 || i > dim) && given->strides[i] > 0 &&
            given->sizes[i] * given->strides[i] == stride && product == stride)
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

/* Without hints, dims and a window's settings stay numbers. */
static bool takes_sizes(const twin *made, tinfer_parameter wanted)
{
    if (made->kind.hints)
        return strstr(wanted.type, "SymInt") || strstr(wanted.type, "Scalar");
    return strstr(wanted.type, "SymInt") &&
           !strstr("stride padding dilation groups output_padding step dim", wanted.name);
}

static void make_numbers_symbolic(twin *made, tinfer_value *value)
{
    bool is_list = value->tag == TINFER_INT_LIST;
    int64_t *items = is_list ? (int64_t *)value->as.integers : &value->as.integer;

    for (uint32_t j = 0; j < (is_list ? value->length : 1); j++) {
        tinfer_dim dim = symbol_for(made, items[j], !made->count || is_list || made->kind.hints);

        if (dim != items[j])
            value->tag = is_list ? TINFER_SYMINT_LIST : TINFER_SYMINT;
        items[j] = dim;
    }
}

static void make_symbolic(twin *made, tinfer_value *args)
{
    for (uint32_t i = 0; i < args->length; i++) {
        tinfer_value *value = (tinfer_value *)&args->as.items[i];

        made->side = made->kind.splits && i % 2;
        make_tensors_symbolic(made, *value);
        if ((value->tag == TINFER_INT_LIST || value->tag == TINFER_INT) &&
            takes_sizes(made, tinfer_op_argument(made->op, i)))
            make_numbers_symbolic(made, value);
    }
}

/* Sizes that were equal mostly stay so, or few calls would stay valid. */
static void draw_bindings(twin *made)
{
    for (size_t i = 0; i < made->count; i++) {
        int64_t original = made->originals[i];

        made->bindings[i].value = next_random(2)   ? original
                                  : next_random(3) ? !made->kind.takes_small + next_random(5)
                                                   : original * (2 + next_random(3));
        for (size_t j = 0; j < i; j++)
            if (made->originals[j] == original && next_random(4))
                made->bindings[i].value = made->bindings[j].value;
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

static bool covers(const twin *made, tinfer_dim symbolic, tinfer_dim concrete)
{
    return symbolic == TINFER_DIM_UNKNOWN || bound(made, symbolic) == concrete;
}

/* A stride means nothing along a size of 1, and none does in an empty tensor. */
static bool same_output(const twin *made, const tinfer_output *symbolic,
                        const tinfer_output *concrete)
{
    const tinfer_tensor *ours = &symbolic->tensor, *real = &concrete->tensor;
    bool same =
        symbolic->kind == concrete->kind && ours->dtype == real->dtype && ours->rank == real->rank;
    bool same_layout = covers(made, ours->offset, real->offset) &&
                       covers(made, ours->storage_bytes, real->storage_bytes) &&
                       (!ours->strides || ours->flags == real->flags);
    bool is_empty = false;

    for (int i = 0; same && i < real->rank; i++) {
        same = covers(made, ours->sizes[i], real->sizes[i]);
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

static bool is_answered(const answer *got)
{
    return got->status == TINFER_OK || got->status == TINFER_DATA_DEPENDENT;
}

static bool ask(const twin *made, const tinfer_value *args, answer *got)
{
    tinfer_result_init(&got->result, got->memory, sizeof got->memory);
    got->status = tinfer_infer(made->context, made->op, args->as.items, args->length, &got->result);
    return is_answered(got);
}

static void print_case(const twin *made, const tinfer_value *args, const answer *got)
{
    char call[600], result[400];

    tinfer_call_format(made->context, made->op, args->as.items, args->length, call, sizeof call);
    if (is_answered(got))
        tinfer_result_format(made->context, made->op, &got->result, result, sizeof result);
    else
        tinfer_error_format(made->context, &got->result.error, result, sizeof result);
    fprintf(stderr, "  %s  ->  %s\n", call, result);
}

typedef struct tally {
    int calls, twins, compared, wrong;
} tally;

/* Without hints, the count of outputs may be open. Three dims of space with symbolic settings can
 * pass the limit on an expression's terms. */
static bool may_be_declined(const twin *made, const answer *symbolic)
{
    char message[400];

    tinfer_error_format(made->context, &symbolic->result.error, message, sizeof message);
    if (made->kind.hints)
        return strstr(tinfer_op_name(made->op), "conv") &&
               strstr(message, "sizes that are not known");
    return strstr(message, "the number of outputs depends");
}

static bool has_no_verdict(const answer *got)
{
    return got->status == TINFER_NO_RULE || got->status == TINFER_BUFFER_TOO_SMALL;
}

/* Without hints, a symbol is taken for a size above 1. */
static bool may_refuse_small_sizes(const twin *made, const answer *symbolic)
{
    return !is_answered(symbolic) && !made->kind.hints && made->kind.takes_small;
}

/* The twin was asked with the `first` binding in mind, so that one must meet the assumptions if it
 * was hinted. A failure leaves none, and so tells nothing of any other. */
static bool agrees_when_bound(const twin *made, const tinfer_value *args, const answer *symbolic,
                              bool first, tally *counts)
{
    static answer concrete;
    tinfer_value *numbers;
    bool agrees, meets = meets_assumptions(made);

    if (first ? !meets && !made->kind.hints : !meets || !is_answered(symbolic))
        return true;
    numbers = tinfer_value_copy(*args);
    bind_value(made, numbers);
    agrees = meets && ask(made, numbers, &concrete) == is_answered(symbolic) &&
             (!is_answered(symbolic) || concrete.result.count == symbolic->result.count);
    for (size_t i = 0; agrees && is_answered(symbolic) && i < concrete.result.count; i++)
        agrees = same_output(made, &symbolic->result.outputs[i], &concrete.result.outputs[i]);
    if ((meets && has_no_verdict(&concrete)) || may_refuse_small_sizes(made, symbolic))
        agrees = true;
    else if (symbolic->status == TINFER_NO_RULE)
        agrees = may_be_declined(made, symbolic);
    else
        counts->compared++;
    if (!agrees) {
        fprintf(stderr, "%s, hints %d:\n",
                symbolic->status == TINFER_NO_RULE ? "declined" : "wrong", made->kind.hints);
        print_case(made, args, symbolic);
        print_case(made, numbers, &concrete);
    }
    tinfer_value_free(numbers);
    return agrees;
}

static void give_hints(twin *made)
{
    if (made->kind.hints == OTHER_HINTS)
        draw_bindings(made);
    for (size_t i = 0; made->kind.hints && i < made->count; i++)
        if (made->dims[i] != made->originals[i])
            cr_assert_eq(
                tinfer_dim_set_hint(made->context, made->dims[i], made->bindings[i].value, NULL),
                TINFER_OK);
}

static void check_twin(const char *line, variety kind, tally *counts)
{
    static answer symbolic;
    twin made = {.kind = kind};
    tinfer_value *args = NULL;

    tinfer_context_create("cpu", &made.context, NULL);
    if (!tinfer_call_parse(made.context, line, strlen(line), &made.op, &args, NULL) &&
        ask(&made, args, &symbolic)) {
        int attempt = 0;

        make_symbolic(&made, args);
        give_hints(&made);
        ask(&made, args, &symbolic);
        counts->twins++;
        for (; attempt < BINDINGS && agrees_when_bound(&made, args, &symbolic, !attempt, counts);
             attempt++)
            draw_bindings(&made);
        counts->wrong += attempt < BINDINGS;
    }
    tinfer_value_free(args);
    tinfer_context_free(made.context);
}

static tally check_file(const char *path)
{
    FILE *file = fopen(path, "r");
    static char line[LINE_BYTES];
    tally counts = {0};

    cr_assert(file);
    while (fgets(line, sizeof line, file)) {
        counts.calls += *line != '#';
        for (int i = 0; i < TWINS; i++)
            check_twin(line, varieties[i], &counts);
    }
    fclose(file);
    cr_expect_eq(counts.wrong, 0, "%d of %d twins are wrong or declined", counts.wrong,
                 counts.twins);
    cr_expect_geq(counts.compared, counts.twins * BINDINGS / 3,
                  "few bindings meet the assumptions");
    return counts;
}

/* TINFER_TWIN_CALLS may name another file of calls. */
Test(twins, agree_with_the_concrete_calls)
{
    const char *path = getenv("TINFER_TWIN_CALLS");
    tally counts = check_file(path ? path : TESTS_FOLDER "/symbols/calls.txt");

    cr_expect_eq(counts.twins, counts.calls * TWINS, "a concrete call has no answer");
}

Test(twins, of_every_overload_agree_with_the_concrete_calls)
{
    check_file(TESTS_FOLDER "/engine/recorded.calls");
}
