/* Geometries that the caller lays over a storage: as_strided, resize_ and set_. */
#include "rules/aten/factory/factory.h"
#include "rules/aten/view/geometry.h"
#include "rules/aten/view/view.h"

static tinfer_status laid_over(rule_call *call, tensor base, int_list sizes, int_list strides,
                               tinfer_dim offset)
{
    REQUIRE(sizes.count == strides.count, "expected as many strides as sizes ({}), but got {}",
            sizes.count, strides.count);
    REQUIRE(must_be_at_most(call, 0, offset), "expected an offset of 0 or more, but got {}",
            offset);
    for (int i = 0; i < strides.count; i++)
        REQUIRE(must_be_at_most(call, 0, strides.items[i]),
                "the view would have the negative stride {} at dim {}", strides.items[i], i);
    return output_view(call, base, sizes, strides.items, offset);
}

RULE restrided(rule_call *call, tensor self, int_list sizes, int_list strides, optional_int offset)
{
    tinfer_dim needed, held;

    TRY(resolve_for_copy(call, &self));
    TRY(laid_over(call, self, sizes, strides, offset.given ? offset.value : self->offset));
    needed = bytes_spanned(call, &last_output(call)->tensor);
    held = last_output(call)->tensor.storage_bytes;
    REQUIRE(must_be_at_most(call, needed, held),
            "the view needs a storage of {} bytes, but that of {a} has {}", needed, ARG(self),
            held);
    return TINFER_OK;
}

RULE slice_inverse(rule_call *call, tensor self, tensor other)
{
    return restrided(call, self, sizes_of(other), strides_of(other), SOME_INT(other->offset));
}

/* _reshape_alias trusts its caller to stay within the storage. */
RULE reshape_alias(rule_call *call, tensor self, int_list sizes, int_list strides)
{
    for (int i = 0; i < strides.count; i++)
        if (dim_less(call, strides.items[i], 0))
            return decline(
                call, "the kernel lets the negative stride {} pass, but no descriptor can hold it",
                strides.items[i]);
    return laid_over(call, self, sizes, strides, self->offset);
}

static tinfer_status grown_over(rule_call *call, tensor base, int_list sizes, int_list strides,
                                tinfer_dim offset)
{
    tinfer_tensor *grown;

    for (int i = 0; i < strides.count && i < sizes.count; i++)
        if (is_number(strides.items[i]) && strides.items[i] < 0 &&
            dim_less(call, sizes.items[i], 2))
            return decline(call, "PyTorch may keep a negative stride that addresses nothing");
    TRY(laid_over(call, base, sizes, strides, offset));
    grown = &last_output(call)->tensor;
    grown->storage_bytes = dim_max(call, grown->storage_bytes, bytes_spanned(call, grown));
    return TINFER_OK;
}

/* The functional forms of resize_ and set_ work on a clone. */
static tinfer_status clone_if(rule_call *call, bool copies, tensor *self)
{
    if (!copies)
        return TINFER_OK;
    TRY(output_like(call, *self, NO_FORMAT));
    return take_output(call, self);
}

RULE resized(rule_call *call, tensor self, int_list sizes, memory_format format, bool copies)
{
    TRY(clone_if(call, copies, &self));
    if (format == NO_FORMAT && same_sizes(call, sizes_of(self), sizes))
        return aliased(call, self);
    LET(layout, output_in_format(call, sizes, format));
    return grown_over(call, self, sizes, strides_of(layout), self->offset);
}

RULE resize_as(rule_call *call, tensor self, tensor other, memory_format format, bool copies)
{
    return resized(call, self, sizes_of(other),
                   format == TINFER_PRESERVE_FORMAT ? suggested_format(call, other) : format,
                   copies);
}

/* Given a dim, the dispatcher takes this for no view: it resizes a lazy `self` and copies to it. */
RULE squeeze_in_place(rule_call *call, tensor self, int_list dims)
{
    LET(result, squeezed(call, self, dims));
    return self->flags & LAZY_FLAGS ? resized(call, self, sizes_of(result), NO_FORMAT, false)
                                    : output_same(call, result);
}

/* A tensor that is set to another storage keeps its own flags. */
static tinfer_status keep_flags(rule_call *call, tensor self, tinfer_status setting)
{
    TRY(setting);
    last_output(call)->tensor.flags =
        call->op->form == FORM_IN_PLACE_VIEW ? self->flags & LAZY_FLAGS : 0;
    return TINFER_OK;
}

COLD_RULE set_to_nothing(rule_call *call, tensor self)
{
    return keep_flags(call, self, output_contiguous(call, DIMS(0)));
}

/* The storage grows only if the geometry changes. Other forms set a clone of `self`. */
static tinfer_status require_room_for_wider(rule_call *call, tensor self, tensor source)
{
    tinfer_tensor widened = *source;

    LET(before, call->op->form == FORM_IN_PLACE_VIEW ? output_same(call, self)
                                                     : output_like(call, self, NO_FORMAT));
    if (!same_sizes(call, sizes_of(before), sizes_of(source)) ||
        !same_sizes(call, strides_of(before), strides_of(source)))
        return TINFER_OK;
    widened.dtype = self->dtype;
    REQUIRE(must_be_at_most(call, bytes_spanned(call, &widened), storage_bytes_of(call, source)),
            "the storage of {a} is too small for elements of {t}", ARG(source), self->dtype);
    return TINFER_OK;
}

RULE set_to_tensor(rule_call *call, tensor self, tensor source)
{
    if (call->op->form != FORM_IN_PLACE_VIEW)
        TRY(resolve_lazy(call, &source));
    if (item_size(self->dtype) > item_size(source->dtype))
        TRY(require_room_for_wider(call, self, source));
    return keep_flags(call, self, aliased(call, source));
}

/* With no strides, a tensor that keeps its sizes keeps its strides too. The storage grows only for
 * a geometry that changes. */
static tinfer_status set_over(rule_call *call, tensor self, tensor source, tinfer_dim offset,
                              int_list sizes, int_list strides)
{
    bool kept = same_sizes(call, sizes_of(self), sizes) &&
                (!strides.count || same_sizes(call, strides_of(self), strides));

    if (!strides.count) {
        LET(layout, output_contiguous(call, sizes));
        strides = strides_of(layout);
    }
    if (kept) {
        LET(checked, restrided(call, source, sizes, strides, SOME_INT(offset)));
    }
    return keep_flags(call, self,
                      grown_over(call, source, sizes, kept ? strides_of(self) : strides, offset));
}

COLD_RULE set_to_part_of_tensor(rule_call *call, tensor self, tensor source, tinfer_dim offset,
                                int_list sizes, int_list strides)
{
    TRY(require_contiguous(call, source));
    return set_over(call, self, source, dim_add(call, offset, source->offset), sizes, strides);
}

/* A storage is described as a tensor on it. No list of sizes means all of it. */
COLD_RULE set_to_storage(rule_call *call, tensor self, any_value source, tinfer_dim offset,
                         int_list sizes, int_list strides, bool copies)
{
    tinfer_tensor bytes;
    tinfer_dim elements;

    if (source->tag != TINFER_TENSOR)
        return decline(call, "the size of the storage is not known");
    if (self->flags & LAZY_FLAGS && !sizes.given && !copies)
        return decline(call, "the dispatcher would set a clone of the lazy {a}", ARG(self));
    TRY(clone_if(call, copies, &self));
    bytes = *source->as.tensor;
    bytes.flags = 0;
    LET(storage, storage_clone(call, &bytes));
    elements = dim_div(call, storage->storage_bytes, item_size(self->dtype));
    return set_over(call, self, storage, offset, sizes.given ? sizes : INTS(&elements, 1), strides);
}
