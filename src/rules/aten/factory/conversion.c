/* Copies, and conversions that copy only when they must. */
#include "rules/aten/factory/factory.h"

static tinfer_status stays_on_device(rule_call *call, tensor self, any_value device, bool *stays)
{
    tinfer_device own = self->device, wanted = device->tag == TINFER_DEVICE ? device->as.device
                                               : device->tag == TINFER_TENSOR
                                                   ? device->as.tensor->device
                                                   : own;

    if (own.type && own.type == wanted.type && own.index_plus_one > 1 && !wanted.index_plus_one)
        return decline(call, "the current device is not known");
    *stays = own.type == wanted.type &&
             (own.index_plus_one == wanted.index_plus_one || (own.type && !wanted.index_plus_one));
    return TINFER_OK;
}

/* To the dtype of the result. `device` is None, a device, or a tensor that is on it. */
HOT_RULE conversion(rule_call *call, tensor self, bool copy, memory_format format, any_value device)
{
    bool stays;

    TRY(stays_on_device(call, self, device, &stays));
    if (stays && !copy && self->dtype == call->dtypes[0] &&
        (format == NO_FORMAT || format == TINFER_PRESERVE_FORMAT ||
         format == suggested_format(call, self)))
        return output_same(call, self);
    TRY(output_like(call, self, format));
    if (device->tag == TINFER_TENSOR)
        last_output(call)->tensor.device = device->as.tensor->device;
    return TINFER_OK;
}

RULE converted(rule_call *call, tensor self, tinfer_dtype dtype)
{
    if (self->dtype == dtype)
        return output_same(call, self);
    TRY(output_like(call, self, NO_FORMAT));
    set_output_dtype(call, last_output(call), dtype);
    return TINFER_OK;
}

HOT_RULE unchanged(rule_call *call, tensor self)
{
    return output_same(call, self);
}

/* For an operator that returns its argument though its schema does not say so. */
RULE unchanged_unless_lazy(rule_call *call, tensor self)
{
    TRY(resolve_lazy(call, &self));
    return output_same(call, self);
}

static tinfer_status resolved(rule_call *call, tensor self, unsigned flag)
{
    return self->flags & flag ? output_like(call, self, NO_FORMAT) : output_same(call, self);
}

COLD_RULE resolve_conj(rule_call *call, tensor self)
{
    return resolved(call, self, TINFER_TENSOR_CONJUGATE);
}

COLD_RULE resolve_neg(rule_call *call, tensor self)
{
    return resolved(call, self, TINFER_TENSOR_NEGATIVE);
}

/* The same geometry, on a copy of the whole storage. */
RULE storage_clone(rule_call *call, tensor self)
{
    if (self->flags & LAZY_FLAGS)
        return output_like(call, self, NO_FORMAT);
    TRY(output_strided(call, sizes_of(self), self->strides));
    last_output(call)->tensor.offset = self->offset;
    last_output(call)->tensor.storage_bytes = storage_bytes_of(call, self);
    return TINFER_OK;
}

HOT_RULE overwritten(rule_call *call, tensor self, tensor source)
{
    TRY(require_expandable(call, source, sizes_of(self)));
    return output_like(call, self, NO_FORMAT);
}

RULE copy_functional(rule_call *call, tensor self, tensor source)
{
    TRY(require_expandable(call, source, sizes_of(self)));
    return output_clone_with_gaps(call, self);
}

COLD_RULE to_cpu(rule_call *call, tensor_list tensors)
{
    TRY(require_output_count(call, tensors.count));
    for (int i = 0; i < tensors.count; i++) {
        tensor item = tensor_at(tensors, i);

        TRY(item->device.type ? output_like(call, item, NO_FORMAT) : output_same(call, item));
        set_output_dtype(call, last_output(call), item->dtype);
        last_output(call)->tensor.device = (tinfer_device){0};
    }
    return TINFER_OK;
}
