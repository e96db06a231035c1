#include "rules/targets/size_questions.h"

#include "rules/kit/checks.h"
#include "rules/kit/dtype_vocabulary.h"

static bool holds_at(size_question question, tinfer_dim dim)
{
    if (!(fabs(question.number) < -(double)TINFER_DIM_MIN))
        return question.is_less && question.number > 0;
    if (question.is_less)
        return dim_less(question.call, dim, (tinfer_dim)ceil(question.number));
    return question.number == ceil(question.number) &&
           dim_equal(question.call, dim, (tinfer_dim)question.number);
}

static unsigned ask_dim(size_question question, tinfer_dim dim)
{
    if (is_number(dim))
        return READS_NO_SYMBOL;
    return question.asks ? 1 + holds_at(question, dim) : NOT_ASKED;
}

/* For a measure that is a truth, and is compared with one. */
static unsigned answer_with(size_question question, bool truth)
{
    return 1 + (question.is_less ? truth < question.number : truth == question.number);
}

static bool has_symbols(int_list dims)
{
    for (int i = 0; i < dims.count; i++)
        if (!is_number(dims.items[i]))
            return true;
    return false;
}

static int_list integers_of(const tinfer_value *value)
{
    return value->tag == TINFER_INT || value->tag == TINFER_INT_LIST ? as_int_list(value) : NO_LIST;
}

unsigned ask_value(size_question question, const tinfer_value *value)
{
    int_list items = integers_of(value);

    if (!has_symbols(items) || !question.asks)
        return has_symbols(items) ? NOT_ASKED : READS_NO_SYMBOL;
    for (int i = 0; i < items.count; i++)
        if (!holds_at(question, items.items[i]) ||
            !dim_equal(question.call, items.items[i], items.items[0]))
            return 1;
    return 2;
}

unsigned ask_item(size_question question, const tinfer_value *list, double index)
{
    if (!(index >= 0 && index < measure_length(list)))
        return READS_NO_SYMBOL;
    return list->tag == TINFER_LIST ? ask_value(question, &list->as.items[(size_t)index])
                                    : ask_dim(question, list->as.integers[(size_t)index]);
}

unsigned ask_product(size_question question, const tinfer_value *sizes)
{
    return ask_dim(question, product_of(question.call, integers_of(sizes)));
}

unsigned ask_size(size_question question, const tinfer_value *given, double dim)
{
    double rank = measure_rank(given);

    return dim >= -rank && dim < rank ? ask_dim(question, size_at(given->as.tensor, (int)dim))
                                      : READS_NO_SYMBOL;
}

unsigned ask_numel(size_question question, const tinfer_value *tensors)
{
    tensor_list list =
        tensors->tag == TINFER_LIST ? as_tensor_list(tensors) : (tensor_list){tensors, 1};
    tinfer_dim count = 0;

    for (int i = 0; i < list.count; i++)
        if (list.items[i].tag == TINFER_TENSOR)
            count = dim_add(question.call, count, element_count(question.call, tensor_at(list, i)));
    return ask_dim(question, count);
}

static unsigned ask_along(size_question question, const tinfer_value *given,
                          const tinfer_value *dims, bool reduced)
{
    tinfer_dim count = 1;

    for (int i = 0; i < measure_rank(given); i++)
        if (is_reduced(given, dims, i) == reduced)
            count = dim_mul(question.call, count, given->as.tensor->sizes[i]);
    return ask_dim(question, count);
}

unsigned ask_reduced(size_question question, const tinfer_value *given, const tinfer_value *dims)
{
    return ask_along(question, given, dims, true);
}

unsigned ask_kept(size_question question, const tinfer_value *given, const tinfer_value *dims)
{
    return ask_along(question, given, dims, false);
}

unsigned ask_contiguous(size_question question, const tinfer_value *given)
{
    if (given->tag != TINFER_TENSOR || !given->as.tensor->strides)
        return READS_NO_SYMBOL;
    return question.asks ? answer_with(question, is_contiguous(question.call, given->as.tensor))
                         : NOT_ASKED;
}

static int_list sizes_in(const tinfer_value *value)
{
    return value->tag == TINFER_TENSOR ? sizes_of(value->as.tensor) : integers_of(value);
}

unsigned ask_same_sizes(size_question question, const tinfer_value *given,
                        const tinfer_value *other)
{
    return measure_rank(given) == sizes_in(other).count ? ask_ends_in(question, given, other)
                                                        : READS_NO_SYMBOL;
}

unsigned ask_ends_in(size_question question, const tinfer_value *given, const tinfer_value *other)
{
    int_list last = sizes_in(other);

    if (!last.given || !(measure_rank(given) >= last.count))
        return READS_NO_SYMBOL;

    tensor self = given->as.tensor;

    return question.asks
               ? answer_with(question,
                             same_sizes(question.call,
                                        sizes_between(self, self->rank - last.count, self->rank),
                                        last))
               : NOT_ASKED;
}

/* A number that overflows is never wanted, so it is assumed that a symbol does not. */
unsigned ask_overflows(size_question question, const tinfer_value *number, tinfer_dtype dtype)
{
    double least = 0, most = 0;
    tinfer_dim dim = number->as.integer;

    if (number->tag != TINFER_INT || is_number(dim))
        return READS_NO_SYMBOL;
    if (!conversion_fails(&(tinfer_value){.tag = TINFER_INT, .as.integer = -TINFER_DIM_MIN}, dtype))
        return 1;
    if (!question.asks)
        return NOT_ASKED;
    tinfer_dtype_get(real_dtype_of(dtype), TINFER_PROPERTY_MIN, &least);
    tinfer_dtype_get(real_dtype_of(dtype), TINFER_PROPERTY_MAX, &most);
    /* An unsigned dtype takes negative numbers too, and wraps them. */
    return 1 + !(must_be_at_most(question.call, (tinfer_dim)(least < 0 ? least : -most), dim) &&
                 must_be_at_most(question.call, dim, (tinfer_dim)most));
}

static uint64_t value_of(rule_call *call, unsigned subject, bool asks)
{
    unsigned answer = aten_size_question(subject, call, asks);

    return answer != READS_NO_SYMBOL
               ? answer
               : aten_condition_subject(subject, call->args, call->default_dtype);
}

static bool passes(rule_call *call, const condition *each, bool asks)
{
    for (const condition_test *test = &aten_condition_tests[each->tests]; test->subject; test++)
        if (!(value_of(call, test->subject, asks) & aten_condition_sets[test->set]))
            return false;
    return true;
}

/* Nothing is asked for a condition that fails whatever the symbols stand for. */
tinfer_status weigh_with_symbols(rule_call *call, const condition **held)
{
    const uint16_t *run = &aten_condition_runs[call->op->conditions];

    for (; *run; run++) {
        const condition *each = &aten_conditions[*run];

        if (passes(call, each, false) && passes(call, each, true)) {
            *held = each;
            return TINFER_OK;
        }
    }
    while (*++run)
        if (value_of(call, *run, true) !=
            aten_condition_subject(*run, call->args, call->default_dtype))
            return decline(call, "its dtypes are not known where symbolic sizes are equal, 0 or 1");
    return TINFER_OK;
}
