/* The kit as <tinfer/rule.h> offers it. These check what the built-in families are trusted with. */
#include <tinfer/rule.h>

#include "rules/kit/outputs.h"
#include "types/dim_text.h"

static rule_call *call_of(tinfer_rule_call *handle)
{
    return (rule_call *)handle;
}

static int_list list_of(tinfer_dims dims)
{
    return INTS(dims.items, dims.count);
}

tinfer_dims tinfer_sizes(const tinfer_tensor *self)
{
    return (tinfer_dims){self->sizes, self->rank};
}

static int slice_bound(int bound, int rank)
{
    if (bound < 0)
        return bound < -rank ? 0 : bound + rank;
    return bound < rank ? bound : rank;
}

tinfer_dims tinfer_sizes_between(const tinfer_tensor *self, int first, int last)
{
    int_list sizes =
        sizes_between(self, slice_bound(first, self->rank), slice_bound(last, self->rank));

    return (tinfer_dims){sizes.items, sizes.count};
}

tinfer_dims tinfer_list_dims(tinfer_value list)
{
    return list.tag == TINFER_INT_LIST ? (tinfer_dims){list.as.integers, (int)list.length}
                                       : (tinfer_dims){NULL, 0};
}

#define EXPORT_ON_DIMS(type, name, helper)                                                         \
    type name(tinfer_rule_call *handle, tinfer_dim left, tinfer_dim right)                         \
    {                                                                                              \
        return helper(call_of(handle), left, right);                                               \
    }
EXPORT_ON_DIMS(tinfer_dim, tinfer_add, dim_add)
EXPORT_ON_DIMS(tinfer_dim, tinfer_sub, dim_sub)
EXPORT_ON_DIMS(tinfer_dim, tinfer_mul, dim_mul)
EXPORT_ON_DIMS(tinfer_dim, tinfer_div, dim_div)
EXPORT_ON_DIMS(tinfer_dim, tinfer_mod, dim_mod)
EXPORT_ON_DIMS(tinfer_dim, tinfer_min, dim_min)
EXPORT_ON_DIMS(tinfer_dim, tinfer_max, dim_max)
EXPORT_ON_DIMS(bool, tinfer_is_equal, dim_equal)
EXPORT_ON_DIMS(bool, tinfer_is_less, dim_less)

tinfer_dim tinfer_product(tinfer_rule_call *handle, tinfer_dims dims)
{
    return product_of(call_of(handle), list_of(dims));
}

bool tinfer_is_contiguous(tinfer_rule_call *handle, const tinfer_tensor *self,
                          tinfer_memory_format format)
{
    return is_contiguous_in(call_of(handle), self, (memory_format)format);
}

tinfer_memory_format tinfer_suggest_format(tinfer_rule_call *handle, const tinfer_tensor *self)
{
    return (tinfer_memory_format)suggested_format(call_of(handle), self);
}

tinfer_status tinfer_require_rank(tinfer_rule_call *handle, const tinfer_tensor *self, int least,
                                  int most)
{
    return least == most ? require_rank(call_of(handle), self, least)
                         : require_rank_between(call_of(handle), self, least, most);
}

tinfer_status tinfer_wrap_dim(tinfer_rule_call *handle, const tinfer_tensor *self, int64_t dim,
                              int *place)
{
    return wrap_real_dim(call_of(handle), self, dim, place);
}

tinfer_status tinfer_require_size(tinfer_rule_call *handle, const tinfer_tensor *self, int64_t dim,
                                  tinfer_dim size)
{
    int place = 0;

    TRY(tinfer_wrap_dim(handle, self, dim, &place));
    return require_size(call_of(handle), self, place, size);
}

tinfer_status tinfer_require_sizes(tinfer_rule_call *handle, const tinfer_tensor *self,
                                   tinfer_dims sizes)
{
    return require_sizes(call_of(handle), self, list_of(sizes));
}

tinfer_status tinfer_require_same_size(tinfer_rule_call *handle, const tinfer_tensor *left,
                                       int64_t left_dim, const tinfer_tensor *right,
                                       int64_t right_dim)
{
    int left_place = 0, right_place = 0;

    TRY(tinfer_wrap_dim(handle, left, left_dim, &left_place));
    TRY(tinfer_wrap_dim(handle, right, right_dim, &right_place));
    return require_same_size(call_of(handle), left, left_place, right, right_place);
}

tinfer_status tinfer_require_dtype(tinfer_rule_call *handle, const tinfer_tensor *self,
                                   tinfer_dtype_set dtypes)
{
    rule_call *call = call_of(handle);

    REQUIRE(dtype_in(self->dtype, dtypes), "expected {a} to be {T}, but got {t}", ARG(self),
            (int64_t)dtypes, self->dtype);
    return TINFER_OK;
}

tinfer_error *tinfer_rule_error(tinfer_rule_call *handle)
{
    return &call_of(handle)->result->error;
}

/* An error outlives the user's `what`, so this one is written at once. */
static tinfer_status refuse_number(rule_call *call, const char *what, tinfer_dim number,
                                   tinfer_dim expected, const char *or_else)
{
    char numbers[sizeof call->result->error.text];
    text out = text_in(numbers, sizeof numbers);

    write_dim(&out, call->symbols, expected);
    text_string(&out, or_else);
    text_string(&out, ", but got ");
    write_dim(&out, call->symbols, number);
    text_finish(&out);
    return tinfer_error_set(&call->result->error, TINFER_INVALID, "expected %s to be %s", what,
                            numbers);
}

tinfer_status tinfer_require_equal(tinfer_rule_call *handle, const char *what, tinfer_dim number,
                                   tinfer_dim expected)
{
    rule_call *call = call_of(handle);

    return must_equal(call, number, expected) ? TINFER_OK
                                              : refuse_number(call, what, number, expected, "");
}

tinfer_status tinfer_require_at_least(tinfer_rule_call *handle, const char *what, tinfer_dim number,
                                      tinfer_dim least)
{
    rule_call *call = call_of(handle);

    return must_be_at_most(call, least, number)
               ? TINFER_OK
               : refuse_number(call, what, number, least, " or more");
}

static tinfer_status keep_shape(rule_call *call, const shape *built, tinfer_dims *kept)
{
    draft room;

    TRY(begin_sized_draft(call, shape_sizes(built), &room));
    *kept = (tinfer_dims){room.sizes, room.rank};
    return TINFER_OK;
}

tinfer_status tinfer_broadcast(tinfer_rule_call *handle, tinfer_dims *sizes,
                               const tinfer_tensor *other)
{
    shape built;

    shape_set(&built, list_of(*sizes));
    if (built.rank <= MAX_RANK)
        TRY(broadcast_into(call_of(handle), &built, sizes_of(other), other));
    return keep_shape(call_of(handle), &built, sizes);
}

tinfer_status tinfer_append(tinfer_rule_call *handle, tinfer_dims *sizes, tinfer_dims more)
{
    shape built;

    shape_set(&built, list_of(*sizes));
    shape_append(&built, list_of(more));
    return keep_shape(call_of(handle), &built, sizes);
}

tinfer_status tinfer_output_empty(tinfer_rule_call *handle, tinfer_dims sizes,
                                  tinfer_memory_format format)
{
    return output_in_format(call_of(handle), list_of(sizes), (memory_format)format);
}

static tinfer_status check_stride_count(rule_call *call, tinfer_dims sizes, tinfer_dims strides)
{
    if (sizes.count == strides.count)
        return TINFER_OK;
    return FAIL(call, TINFER_FAILED, "its rule gave {} sizes and {} strides", sizes.count,
                strides.count, 0);
}

tinfer_status tinfer_output_strided(tinfer_rule_call *handle, tinfer_dims sizes,
                                    tinfer_dims strides)
{
    TRY(check_stride_count(call_of(handle), sizes, strides));
    return output_strided(call_of(handle), list_of(sizes), strides.items);
}

tinfer_status tinfer_output_like(tinfer_rule_call *handle, const tinfer_tensor *self)
{
    return output_like(call_of(handle), self, NO_FORMAT);
}

tinfer_status tinfer_output_data_dependent(tinfer_rule_call *handle, tinfer_dims sizes)
{
    return output_data_dependent(call_of(handle), list_of(sizes));
}

tinfer_status tinfer_output_view(tinfer_rule_call *handle, const tinfer_tensor *base,
                                 tinfer_dims sizes, tinfer_dims strides, tinfer_dim offset)
{
    rule_call *call = call_of(handle);

    TRY(check_stride_count(call, sizes, strides));
    if (ARG(base) < 0)
        return FAIL(call, TINFER_FAILED, "its rule gave a view of what is no argument", 0);
    return output_view(call, base, list_of(sizes), strides.items, offset);
}

tinfer_status tinfer_output_value(tinfer_rule_call *handle, tinfer_value value)
{
    return is_none(&value) ? output_undefined(call_of(handle))
                           : output_value(call_of(handle), value);
}
