/* The same elements under other sizes. */
#include "rules/aten/view/contents.h"
#include "rules/aten/view/geometry.h"

tinfer_status infer_sizes(rule_call *call, int_list wanted, tinfer_dim elements, tinfer_dim *sizes)
{
    tinfer_dim known = 1;
    int inferred = -1;

    for (int i = 0; i < wanted.count; i++) {
        sizes[i] = wanted.items[i];
        if (sizes[i] == -1) {
            REQUIRE(inferred < 0, "only one size can be -1, but dims {} and {} are", inferred, i);
            inferred = i;
            continue;
        }
        REQUIRE(must_be_at_most(call, 0, sizes[i]),
                "expected a size of -1 or more at dim {}, but got {}", i, sizes[i]);
        known = dim_mul(call, known, sizes[i]);
    }
    if (inferred < 0) {
        REQUIRE(must_equal(call, known, elements),
                "expected a shape of {} elements, but got one of {}", elements, known);
        return TINFER_OK;
    }
    REQUIRE(must_be_filled(call, known), "the size -1 is ambiguous beside a size of 0");
    REQUIRE(must_be_multiple(call, elements, known),
            "cannot infer the size -1: {} elements are no multiple of {}", elements, known);
    sizes[inferred] = dim_div(call, elements, known);
    return TINFER_OK;
}

static void set_strides_of_empty(rule_call *call, tensor self, draft result)
{
    bool unchanged = identical_dims(sizes_of(self), INTS(result.sizes, result.rank));
    tinfer_dim step = 1;

    for (int i = result.rank - 1; i >= 0; i--) {
        result.strides[i] = unchanged ? self->strides[i] : step;
        if (result.sizes[i] != 0)
            step = dim_mul(call, step, result.sizes[i]);
    }
}

static bool are_equal(rule_call *call, tinfer_dim a, tinfer_dim b, bool asks)
{
    return a == b || (asks && dim_equal(call, a, b));
}

/* A run is a range of dims that memory holds as one. The new dims must divide each run among
 * themselves; false when one of them would span two. */
static bool set_strides_by_runs(rule_call *call, tensor self, draft result, bool asks)
{
    tinfer_dim unit = self->rank ? self->strides[self->rank - 1] : 1, run = 1, taken = 1;
    int next = result.rank - 1;

    for (int i = self->rank - 1; i > 0; i--) {
        run = dim_mul(call, run, self->sizes[i]);
        if (self->sizes[i - 1] == 1 ||
            are_equal(call, self->strides[i - 1], dim_mul(call, run, unit), asks) ||
            are_equal(call, self->sizes[i - 1], 1, asks))
            continue;
        for (; next >= 0 && (result.sizes[next] == 1 || !are_equal(call, taken, run, asks));
             next--) {
            result.strides[next] = dim_mul(call, taken, unit);
            taken = dim_mul(call, taken, result.sizes[next]);
        }
        if (!are_equal(call, taken, run, asks))
            return false;
        unit = self->strides[i - 1];
        run = taken = 1;
    }
    for (; next >= 0; next--) {
        result.strides[next] = unit;
        if (next > 0)
            unit = dim_mul(call, unit, result.sizes[next]);
    }
    return true;
}

/* A view that fits whatever the symbols stand for needs no guard. */
static bool set_strides_of_view(rule_call *call, tensor self, draft result)
{
    if (!is_surely_empty(self) &&
        (set_strides_by_runs(call, self, result, false) ||
         (call->symbols && set_strides_by_runs(call, self, result, true))))
        return true;
    if (!is_empty(call, self))
        return false;
    set_strides_of_empty(call, self, result);
    return true;
}

static __attribute__((noinline)) tinfer_status
reshape_generally(rule_call *call, tensor self, int_list sizes, tinfer_dim *filled, bool may_copy)
{
    draft result = {filled, filled + sizes.count, sizes.count};

    TRY(infer_sizes(call, sizes, element_count(call, self), result.sizes));
    if (!set_strides_of_view(call, self, result)) {
        REQUIRE(may_copy, "the strides of {a} allow no view of these sizes; reshape would copy",
                ARG(self));
        TRY(finish_contiguous(call, result));
        set_output_dtype(call, last_output(call), self->dtype);
        return TINFER_OK;
    }
    return finish_view(call, result, self, self->offset);
}

/* The common case: the very strides of a new tensor, and positive numbers for sizes. */
ALWAYS_INLINE bool reshape_packed(tensor self, int_list sizes, draft result)
{
    tinfer_dim elements = 1, step = 1;
    ptrdiff_t inferred = -1;

    for (ptrdiff_t i = self->rank; i--;)
        if (UNLIKELY(self->strides[i] != elements ||
                     __builtin_mul_overflow(elements, self->sizes[i], &elements)))
            return false;
    for (ptrdiff_t i = sizes.count; i--;) {
        tinfer_dim size = sizes.items[i];

        set_dim(result, i, size, step);
        if (UNLIKELY(size <= 0)) {
            if (size != -1 || inferred >= 0)
                return false;
            inferred = i;
        } else if (UNLIKELY(__builtin_mul_overflow(step, size, &step))) {
            return false;
        }
    }
    if (inferred < 0)
        return step == elements;
    if (elements == 0 || elements % step)
        return false;
    result.sizes[inferred] = elements / step;
    while (inferred--)
        result.strides[inferred] *= elements / step;
    return true;
}

ALWAYS_INLINE tinfer_status reshape(rule_call *call, tensor self, int_list sizes, bool may_copy)
{
    draft result;

    TRY(begin_draft(call, sizes.count, &result));
    if (LIKELY(!call->symbols && reshape_packed(self, sizes, result)))
        return finish_view(call, result, self, self->offset);
    return reshape_generally(call, self, sizes, result.sizes, may_copy);
}

HOT_RULE viewed(rule_call *call, tensor self, int_list sizes)
{
    return reshape(call, self, sizes, false);
}

HOT_RULE reshaped(rule_call *call, tensor self, int_list sizes)
{
    return reshape(call, self, sizes, true);
}

RULE view_as(rule_call *call, tensor self, tensor other)
{
    return viewed(call, self, sizes_of(other));
}

RULE reshape_as(rule_call *call, tensor self, tensor other)
{
    return reshaped(call, self, sizes_of(other));
}

RULE flattened(rule_call *call, tensor self, int64_t start_dim, int64_t end_dim)
{
    int first, last;
    shape sizes;

    TRY(wrap_dim(call, start_dim, self->rank, &first));
    TRY(wrap_dim(call, end_dim, self->rank, &last));
    REQUIRE(first <= last, "start_dim {} comes after end_dim {}", first, last);
    if (self->rank == 0)
        return viewed(call, self, DIMS(1));
    if (first == last)
        return output_same(call, self);
    shape_set(&sizes, sizes_between(self, 0, first));
    shape_push(&sizes, product_of(call, sizes_between(self, first, last + 1)));
    shape_append(&sizes, sizes_between(self, last + 1, self->rank));
    return reshaped(call, self, shape_sizes(&sizes));
}

RULE unflattened(rule_call *call, tensor self, int64_t dim, int_list sizes)
{
    shape whole;
    int axis;

    TRY(wrap_dim(call, dim, self->rank, &axis));
    TRY(require_rank_at_least(call, self, 1));
    REQUIRE(sizes.count > 0, "expected sizes not to be empty");
    shape_set(&whole, sizes_between(self, 0, axis));
    shape_append(&whole, sizes);
    shape_append(&whole, sizes_between(self, axis + 1, self->rank));
    if (whole.rank <= MAX_RANK)
        TRY(infer_sizes(call, sizes, self->sizes[axis], whole.sizes + axis));
    return viewed(call, self, shape_sizes(&whole));
}

RULE made_contiguous(rule_call *call, tensor self, memory_format format)
{
    if (is_contiguous_in(call, self, format))
        return output_same(call, self);
    TRY(output_in_format(call, sizes_of(self), format));
    set_output_dtype(call, last_output(call), self->dtype);
    return TINFER_OK;
}

RULE raveled(rule_call *call, tensor self)
{
    LET(packed, made_contiguous(call, self, TINFER_CONTIGUOUS_FORMAT));
    return viewed(call, packed, DIMS(element_count(call, self)));
}

RULE reshaped_copy(rule_call *call, tensor self, int_list sizes)
{
    draft result;

    TRY(begin_draft(call, sizes.count, &result));
    TRY(infer_sizes(call, sizes, element_count(call, self), result.sizes));
    return finish_contiguous(call, result);
}

COLD_RULE reshape_from_tensor(rule_call *call, tensor self, tensor sizes)
{
    int_list known;

    TRY(require_rank(call, sizes, 1));
    TRY(known_integers(call, sizes, &known));
    if (!known.given)
        return decline(
            call, "the contents of {a} are not known, and they decide the sizes and the aliasing",
            ARG(sizes));
    return reshaped(call, self, known);
}
