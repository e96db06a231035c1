/* The words that loop or are seldom reached, kept out of the many generated typing functions. */
#include "rules/kit/dtype_vocabulary.h"

static uint32_t item_count(const tinfer_value *value)
{
    return value->tag == TINFER_LIST ? value->length : 0;
}

tinfer_dtype_set item_dtypes(const tinfer_value *list)
{
    tinfer_dtype_set dtypes = 0;

    for (uint32_t i = 0; i < item_count(list); i++)
        dtypes |= dtype_bit(value_dtype(&list->as.items[i]));
    return dtypes & ~dtype_bit(TINFER_DTYPE_UNKNOWN);
}

tinfer_dtype first_dtype(const tinfer_value *list)
{
    for (uint32_t i = 0; i < item_count(list); i++)
        if (!is_none(&list->as.items[i]))
            return value_dtype(&list->as.items[i]);
    return TINFER_DTYPE_UNKNOWN;
}

static void add_dimensioned(promotion *state, tinfer_dtype dtype)
{
    state->dimensioned = promotion_join(state, state->dimensioned, dtype);
}

static bool is_dimensioned(promotion *state, const tinfer_value *value)
{
    if (value->tag != TINFER_TENSOR)
        return value->tag == TINFER_DTYPE;
    state->impossible |= value->as.tensor->rank == TINFER_RANK_UNKNOWN;
    return value->as.tensor->rank != 0;
}

promotion with_derived(promotion state, tinfer_dtype dtype, const tinfer_value *args,
                       uint64_t sources)
{
    bool dimensioned = !sources;

    for (; sources; sources &= sources - 1) {
        const tinfer_value *source = &args[__builtin_ctzll(sources)];

        dimensioned |= is_dimensioned(&state, source);
        for (uint32_t i = 0; i < item_count(source); i++)
            dimensioned |= is_dimensioned(&state, &source->as.items[i]);
    }
    if (dimensioned)
        add_dimensioned(&state, dtype);
    else
        state.zero_dimensional = promotion_join(&state, state.zero_dimensional, dtype);
    return state;
}

static bool has_dims(const tinfer_value *value)
{
    return value->tag == TINFER_TENSOR && value->as.tensor->rank > 0;
}

/* A tensor of floats outranks a real number, and a real tensor without dims. */
static bool outranks(const tinfer_value *tensor, const tinfer_value *other)
{
    return has_dims(tensor) && dtype_in(tensor_dtype(tensor), STANDARD_FLOATING_DTYPES) &&
           (other->tag != TINFER_TENSOR || !other->as.tensor->rank) &&
           dtype_in(value_dtype(other), STANDARD_FLOATING_DTYPES | WHOLE_DTYPES);
}

tinfer_dtype rule_promote_pair(const tinfer_value *left, const tinfer_value *right,
                               tinfer_dtype default_dtype)
{
    promotion state = {0};

    if (has_dims(left) && has_dims(right))
        return promote_types(tensor_dtype(left), tensor_dtype(right));
    if (outranks(left, right))
        return tensor_dtype(left);
    promotion_add_item(&state, *left, default_dtype);
    promotion_add_item(&state, *right, default_dtype);
    return promotion_result(&state);
}

tinfer_dtype rule_promote(promotion state, const tinfer_value *args, uint64_t given,
                          tinfer_dtype default_dtype)
{
    for (; given; given &= given - 1) {
        const tinfer_value *operand = &args[__builtin_ctzll(given)];

        if (operand->tag == TINFER_DTYPE)
            add_dimensioned(&state, value_dtype(operand));
        else
            promotion_add_value(&state, *operand, default_dtype);
    }
    return promotion_result(&state);
}

tinfer_dtype rule_promote_types(promotion state, const tinfer_value *args, uint64_t given)
{
    for (; given; given &= given - 1) {
        const tinfer_value *operand = &args[__builtin_ctzll(given)];

        if (value_dtype(operand))
            add_dimensioned(&state, value_dtype(operand));
        for (uint32_t i = 0; i < item_count(operand); i++)
            if (!is_none(&operand->as.items[i]))
                add_dimensioned(&state, value_dtype(&operand->as.items[i]));
    }
    return promotion_result(&state);
}

bool distinct_dtypes_cast(tinfer_dtype from, tinfer_dtype to, bool safely)
{
    return from && to && can_cast(from, to) == safely;
}

/* A negative integer may wrap round into an unsigned type, as in `bytes - 1`. */
static bool integer_overflows(int64_t number, tinfer_dtype dtype)
{
    int64_t min = 0;
    uint64_t max = 0;

    tinfer_dtype_integer_range(dtype, &min, &max);
    if (number >= 0)
        return (uint64_t)number > max;
    return min ? number < min : -(uint64_t)number > max;
}

static bool real_overflows(double number, tinfer_dtype dtype)
{
    double min = 0;
    double max = 0;

    if (isnan(number))
        return !is_floating(dtype);
    if (isinf(number))
        return !dtype_in(dtype, STANDARD_FLOATING_DTYPES | DTYPE_BIT(F8E5M2));
    if (dtype_in(dtype, STANDARD_FLOATING_DTYPES) && fabs(number) <= INT16_MAX)
        return false;
    return tinfer_dtype_get(dtype, TINFER_PROPERTY_MIN, &min) == TINFER_OK &&
           tinfer_dtype_get(dtype, TINFER_PROPERTY_MAX, &max) == TINFER_OK &&
           (number < min || number > max);
}

bool conversion_fails(const tinfer_value *number, tinfer_dtype dtype)
{
    if (!dtype_in(dtype, INTEGRAL_DTYPES | FLOATING_DTYPES | COMPLEX_DTYPES))
        return false;

    tinfer_dtype part = real_dtype_of(dtype);
    switch (number->tag) {
    case TINFER_INT:
        return is_integral(dtype) ? integer_overflows(number->as.integer, dtype)
                                  : real_overflows((double)number->as.integer, part);
    case TINFER_DOUBLE:
        return real_overflows(number->as.real, part);
    case TINFER_COMPLEX:
        return real_overflows(number->as.complex_number->real, part) ||
               (is_complex(dtype) ? real_overflows(number->as.complex_number->imag, part)
                                  : number->as.complex_number->imag != 0);
    default:
        return false;
    }
}

static double measure_dim(tinfer_dim dim)
{
    return dim < TINFER_DIM_MIN ? NAN : (double)dim;
}

static double measure_number(const tinfer_value *value)
{
    switch (value->tag) {
    case TINFER_INT:
    case TINFER_BOOL:
        return (double)value->as.integer;
    case TINFER_SYMINT:
        return measure_dim(value->as.integer);
    case TINFER_DOUBLE:
        return value->as.real;
    case TINFER_COMPLEX:
        return value->as.complex_number->imag == 0 ? value->as.complex_number->real : NAN;
    default:
        return NAN;
    }
}

double measure_length(const tinfer_value *list)
{
    bool is_list =
        list->tag == TINFER_LIST || list->tag == TINFER_INT_LIST || list->tag == TINFER_SYMINT_LIST;

    return is_list ? (double)list->length : NAN;
}

double measure_item(const tinfer_value *list, double index)
{
    if (!(index >= 0 && index < measure_length(list)))
        return NAN;
    if (list->tag == TINFER_LIST)
        return measure_number(&list->as.items[(size_t)index]);
    return measure_dim(list->as.integers[(size_t)index]);
}

double measure_value(const tinfer_value *value)
{
    if (isnan(measure_length(value)))
        return measure_number(value);

    double first = measure_item(value, 0);
    for (uint32_t i = 1; i < value->length; i++)
        if (measure_item(value, i) != first)
            return NAN;
    return first;
}

double measure_rank(const tinfer_value *tensor)
{
    return tensor->tag == TINFER_TENSOR ? (double)tensor->as.tensor->rank : NAN;
}

static double measure_at(const tinfer_dim *dims, double rank, double dim)
{
    if (!dims || !(dim >= -rank && dim < rank))
        return NAN;
    return measure_dim(dims[(size_t)(dim < 0 ? dim + rank : dim)]);
}

double measure_size(const tinfer_value *tensor, double dim)
{
    double rank = measure_rank(tensor);

    return isnan(rank) ? NAN : measure_at(tensor->as.tensor->sizes, rank, dim);
}

double measure_stride(const tinfer_value *tensor, double dim)
{
    double rank = measure_rank(tensor);

    return isnan(rank) ? NAN : measure_at(tensor->as.tensor->strides, rank, dim);
}

double measure_axis(const tinfer_value *tensor, double dim)
{
    double rank = measure_rank(tensor);

    return dim < 0 || isnan(rank) ? dim + (rank == 0 ? 1 : rank) : dim;
}

static double times_size(double count, double size)
{
    return count == 0 || size == 0 ? 0 : count * (size > 0 ? size : 2);
}

static double element_count(const tinfer_tensor *tensor)
{
    double count = 1;

    for (int32_t i = 0; i < tensor->rank; i++)
        count = times_size(count, (double)tensor->sizes[i]);
    return count;
}

double measure_numel(const tinfer_value *tensors)
{
    if (tensors->tag != TINFER_LIST)
        return tensors->tag == TINFER_TENSOR ? element_count(tensors->as.tensor) : NAN;

    double count = 0;
    for (uint32_t i = 0; i < tensors->length; i++)
        if (tensors->as.items[i].tag == TINFER_TENSOR)
            count += element_count(tensors->as.items[i].as.tensor);
    return count;
}

double measure_product(const tinfer_value *sizes)
{
    double count = 1;

    if (isnan(measure_length(sizes)))
        return NAN;
    for (uint32_t i = 0; i < sizes->length; i++)
        count = times_size(count, measure_item(sizes, i));
    return count;
}

bool is_reduced(const tinfer_value *tensor, const tinfer_value *dims, int32_t axis)
{
    if (isnan(measure_length(dims)))
        return is_none(dims) || measure_axis(tensor, measure_number(dims)) == axis;
    for (uint32_t i = 0; i < dims->length; i++)
        if (measure_axis(tensor, measure_item(dims, i)) == axis)
            return true;
    return !dims->length;
}

static double count_along(const tinfer_value *tensor, const tinfer_value *dims, bool reduced)
{
    double count = 1;

    if (tensor->tag != TINFER_TENSOR)
        return NAN;
    for (int32_t i = 0; i < tensor->as.tensor->rank; i++)
        if (is_reduced(tensor, dims, i) == reduced)
            count = times_size(count, (double)tensor->as.tensor->sizes[i]);
    return count;
}

double measure_reduced(const tinfer_value *tensor, const tinfer_value *dims)
{
    return count_along(tensor, dims, true);
}

double measure_kept(const tinfer_value *tensor, const tinfer_value *dims)
{
    return count_along(tensor, dims, false);
}

static double count_of_sizes(const tinfer_value *value)
{
    return value->tag == TINFER_TENSOR ? measure_rank(value) : measure_length(value);
}

bool ends_in_sizes(const tinfer_value *tensor, const tinfer_value *other)
{
    double leading = measure_rank(tensor) - count_of_sizes(other);

    if (!(leading >= 0))
        return false;

    const tinfer_dim *sizes =
        other->tag == TINFER_TENSOR ? other->as.tensor->sizes : other->as.integers;
    for (int32_t i = (int32_t)leading; i < tensor->as.tensor->rank; i++)
        if (tensor->as.tensor->sizes[i] != sizes[i - (int32_t)leading])
            return false;
    return true;
}

bool has_sizes_of(const tinfer_value *tensor, const tinfer_value *other)
{
    return measure_rank(tensor) == count_of_sizes(other) && ends_in_sizes(tensor, other);
}

bool has_dense_strides(const tinfer_value *tensor)
{
    if (!(measure_numel(tensor) > 0) || !tensor->as.tensor->strides)
        return true;

    const tinfer_tensor *given = tensor->as.tensor;
    double step = 1;
    for (int32_t i = given->rank - 1; i >= 0; i--) {
        if (given->sizes[i] < 0 || given->strides[i] < 0)
            return true;
        if (given->sizes[i] != 1 && (double)given->strides[i] != step)
            return false;
        step *= (double)given->sizes[i];
    }
    return true;
}
