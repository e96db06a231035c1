#include "rules/kit/layout.h"

#include "types/dtype.h"

void channels_last_order(int rank, dim_order order)
{
    order[0] = 1;
    for (int i = 1; i < rank - 1; i++)
        order[i] = (uint8_t)(rank - i);
    order[rank - 1] = 0;
}

static bool is_dense_in_order(rule_call *call, tensor self, const dim_order order, bool asks)
{
    tinfer_dim step = 1;

    for (int i = 0; i < self->rank; i++) {
        tinfer_dim size = self->sizes[order[i]];

        if (asks ? breaks_run(call, self, order[i], step)
                 : self->strides[order[i]] != step && size != 1)
            return false;
        step = dim_mul(call, step, size);
    }
    return true;
}

bool is_contiguous_in(rule_call *call, tensor self, memory_format format)
{
    dim_order order;

    if (format != TINFER_CHANNELS_LAST && format != TINFER_CHANNELS_LAST_3D)
        return is_contiguous(call, self);
    if (format != channels_last_format(self->rank))
        return false;
    channels_last_order(self->rank, order);
    return is_dense_in_order(call, self, order, true);
}

bool is_surely_contiguous_in(rule_call *call, tensor self, memory_format format)
{
    dim_order order;

    if (!call->symbols)
        return is_contiguous_in(call, self, format);
    if (format == TINFER_CONTIGUOUS_FORMAT) {
        for (int i = 0; i < self->rank; i++)
            order[i] = (uint8_t)(self->rank - 1 - i);
        return is_dense_in_order(call, self, order, false) || is_surely_empty(self);
    }
    if (format != channels_last_format(self->rank))
        return false;
    channels_last_order(self->rank, order);
    return is_dense_in_order(call, self, order, false);
}

bool is_packed(rule_call *call, tensor self)
{
    tinfer_dim step = 1;

    for (int i = self->rank - 1; i >= 0; i--) {
        if (self->strides[i] != step)
            return false;
        step = dim_mul(call, step, self->sizes[i]);
    }
    return true;
}

bool is_surely_dense(rule_call *call, tensor self)
{
    tinfer_dim step = 1;
    dim_set left = 0;

    /* The lowest bit is the last dim, which is most often the innermost. */
    for (int i = 0; i < self->rank; i++) {
        if (self->sizes[i] == 0)
            return true;
        left = left << 1 | (self->sizes[i] != 1);
    }
    while (left) {
        dim_set candidates = left;
        int last = self->rank - 1;

        while (candidates && self->strides[last - __builtin_ctzll(candidates)] != step)
            candidates &= candidates - 1;
        if (!candidates)
            return false;
        step = dim_mul(call, step, self->sizes[last - __builtin_ctzll(candidates)]);
        left ^= candidates & -candidates;
    }
    return true;
}

memory_format suggested_format(rule_call *call, tensor self)
{
    memory_format format = channels_last_format(self->rank);
    tinfer_dim least = 0;
    dim_order order;

    if (format == TINFER_CONTIGUOUS_FORMAT || self->strides[1] == 0 ||
        (call->symbols && is_packed(call, self)))
        return TINFER_CONTIGUOUS_FORMAT;
    channels_last_order(self->rank, order);
    for (int i = 0; i < self->rank; i++) {
        tinfer_dim size = self->sizes[order[i]], stride = self->strides[order[i]];

        if (size == 0 || dim_less(call, stride, least))
            return TINFER_CONTIGUOUS_FORMAT;
        /* [N,1,1,1] with equal strides fits both formats, and counts as contiguous. */
        if (order[i] == 0 && dim_equal(call, least, self->strides[1]))
            return TINFER_CONTIGUOUS_FORMAT;
        least = dim_mul(call, stride, size);
    }
    return call->symbols && has_symbol_of_zero(call, self) ? TINFER_CONTIGUOUS_FORMAT : format;
}

tinfer_dim bytes_spanned(rule_call *call, tensor self)
{
    tinfer_dim span = dim_add(call, self->offset, 1);

    for (int i = 0; i < self->rank; i++) {
        if (self->sizes[i] == 0)
            return 0;
        span =
            dim_add(call, span, dim_mul(call, dim_sub(call, self->sizes[i], 1), self->strides[i]));
    }
    /* That of a dense tensor is 0 by itself when a size is. */
    if (call->symbols && span != element_count(call, self))
        span = dim_mul(call, span, dim_min(call, element_count(call, self), 1));
    return dim_mul(call, span, item_size(self->dtype));
}

/* What TensorIterator sorts. Where the first operand is `nested`, no guard is needed. */
typedef struct iteration {
    int_list sizes;
    const tensor *operands;
    int count;
    bool nested;
} iteration;

ALWAYS_INLINE tinfer_dim broadcast_stride(rule_call *call, const iteration *sorted, tensor operand,
                                          int dim)
{
    int own = dim - (sorted->sizes.count - operand->rank);
    tinfer_dim size = sorted->sizes.items[dim];

    if (own < 0)
        return 0;
    return !known_one(call, operand->sizes[own]) || known_one(call, size) ||
                   (call->symbols && !sorted->nested && dim_equal(call, size, 1))
               ? operand->strides[own]
               : 0;
}

/* Whether one dim's stride passes all that another dim spans, for any binding of the symbols. */
static COLD bool steps_over(rule_call *call, tensor self, int dim, int other)
{
    tinfer_dim stride = self->strides[dim];
    tinfer_dim span = dim_mul(call, self->strides[other], self->sizes[other]);

    return is_number(stride) && is_number(span) ? stride >= span
                                                : span != 0 && dim_mod(call, stride, span) == 0;
}

/* Such an operand fixes the order of all dims but those of size 1, whose places do not matter. */
static COLD bool is_nested(rule_call *call, tensor self, int_list sizes)
{
    if (self->rank != sizes.count)
        return false;
    for (int i = 0; i < self->rank; i++) {
        if (self->strides[i] == 0 ||
            (known_one(call, self->sizes[i]) && !known_one(call, sizes.items[i])))
            return false;
        for (int j = 0; j < i && self->sizes[i] != 1; j++)
            if (self->sizes[j] != 1 && !steps_over(call, self, i, j) &&
                !steps_over(call, self, j, i))
                return false;
    }
    return true;
}

/* Breaks a tie between strides. In a nested layout a symbol counts as longer than 1, unasked. */
static bool is_longer(rule_call *call, const iteration *sorted, int dim, int other)
{
    tinfer_dim size = sorted->sizes.items[dim], other_size = sorted->sizes.items[other];

    if (sorted->nested && (size == 1 || other_size == 1))
        return size != 1;
    return dim_less(call, other_size, size);
}

/* Positive when `inner` belongs outside `outer`, negative when inside, 0 when nothing tells. */
static int compare_dims(rule_call *call, const iteration *sorted, int inner, int outer)
{
    for (int i = 0; i < sorted->count; i++) {
        tensor operand = sorted->operands[i];
        tinfer_dim inner_stride = broadcast_stride(call, sorted, operand, inner);
        tinfer_dim outer_stride = inner_stride ? broadcast_stride(call, sorted, operand, outer) : 0;

        if (outer_stride == 0)
            continue;
        if (UNLIKELY(sorted->nested) && i == 0 && inner_stride != outer_stride) {
            if (steps_over(call, operand, outer, inner))
                return -1;
            if (steps_over(call, operand, inner, outer))
                return 1;
        }
        if (dim_less(call, inner_stride, outer_stride))
            return -1;
        if (dim_less(call, outer_stride, inner_stride))
            return 1;
        if (is_longer(call, sorted, inner, outer))
            return 1;
    }
    return 0;
}

void iteration_order(rule_call *call, int_list sizes, const tensor *operands, int count,
                     dim_order order)
{
    /* An operand without dims has no say. */
    int first = count > 1 && !operands[0]->rank;
    const iteration sorted = {sizes, operands + first, count - first,
                              call->symbols && is_nested(call, operands[first], sizes)};

    for (int i = 0; i < sizes.count; i++) {
        order[i] = (uint8_t)(sizes.count - 1 - i);
        for (int moving = i, other = i - 1; other >= 0; other--) {
            int comparison = compare_dims(call, &sorted, order[other], order[moving]);

            if (comparison < 0)
                break;
            if (comparison > 0) {
                uint8_t dim = order[other];

                order[other] = order[moving];
                order[moving] = dim;
                moving = other;
            }
        }
    }
}

void strides_in_order(rule_call *call, int_list sizes, const dim_order order, tinfer_dim *strides)
{
    tinfer_dim step = 1;

    for (int i = 0; i < sizes.count; i++) {
        strides[order[i]] = step;
        if (sizes.items[order[i]] != 0)
            step = dim_mul(call, step, sizes.items[order[i]]);
    }
}
