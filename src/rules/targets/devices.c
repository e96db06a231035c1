#include "rules/targets/devices.h"

#include "types/device.h"
#include "types/dtype.h"
#include "types/names.h"

#include <stdio.h>

/* The returns follow the arguments. */
static tensor_place place_of(const tinfer_op *op, size_t index)
{
    return op->places ? op->table->indices[op->places + index] : PLACE_SHARED;
}

/* One without an index is the current device, which may be any. */
static bool may_be_same(tinfer_device one, tinfer_device other)
{
    return one.type == other.type && (one.index_plus_one == other.index_plus_one ||
                                      !one.index_plus_one || !other.index_plus_one);
}

static bool may_stay_on_cpu(const tinfer_op *op, int index, tensor given, tinfer_device shared)
{
    tensor_place place = place_of(op, (size_t)index);

    if (op_parameter(op, (size_t)index)->flags & TINFER_PARAMETER_WRITTEN)
        return false;
    return given->rank <= 0 || place == PLACE_ALSO_ON_CPU ||
           (place == PLACE_INDEX_LIKE && device_in(shared, FOLLOWERS_OF_CPU) &&
            dtype_in(given->dtype, INTEGRAL_DTYPES | DTYPE_BIT(B8)));
}

static bool is_stray(const tinfer_op *op, int index, tensor given, tinfer_device shared)
{
    tensor_place place = place_of(op, (size_t)index);

    if (place == PLACE_ANYWHERE || place == PLACE_ON_CPU)
        return place == PLACE_ON_CPU && given->device.type;
    if (given->device.type)
        return !may_be_same(given->device, shared);
    return shared.type && !may_stay_on_cpu(op, index, given, shared);
}

/* Gives whether all the tensors have the very same device, as they mostly do. */
static inline bool find_shared_device(const tinfer_op *op, const tinfer_value *args,
                                      placement *placed)
{
    bool is_uniform = true;

    for (uint64_t left = op->tensor_arguments; left; left &= left - 1) {
        int index = __builtin_ctzll(left);
        tensor_place place = place_of(op, (size_t)index);

        for (items each = items_of(&args[index]); each.next < each.end; each.next++) {
            if (each.next->tag != TINFER_TENSOR || place == PLACE_ANYWHERE)
                continue;

            tinfer_device device = each.next->as.tensor->device;

            if (!device.type || place == PLACE_ON_CPU) {
                is_uniform = false;
            } else if (!placed->shared.type) {
                placed->shared = device;
                placed->first = (uint8_t)index;
            } else if (!is_same_device(device, placed->shared)) {
                is_uniform = false;
                if (device.type == placed->shared.type && !placed->shared.index_plus_one)
                    placed->shared = device;
            }
        }
    }
    return is_uniform;
}

static void find_stray(const tinfer_op *op, const tinfer_value *args, placement *placed)
{
    for (uint64_t left = op->tensor_arguments; left; left &= left - 1) {
        int index = __builtin_ctzll(left);

        for (items each = items_of(&args[index]); each.next < each.end; each.next++) {
            if (each.next->tag == TINFER_TENSOR &&
                is_stray(op, index, each.next->as.tensor, placed->shared)) {
                placed->stray = (uint8_t)index;
                placed->stray_device = each.next->as.tensor->device;
                return;
            }
        }
    }
}

placement place_call(const tinfer_op *op, const tinfer_value *args)
{
    placement placed = {.stray = NO_ARGUMENT};

    if (!find_shared_device(op, args, &placed))
        find_stray(op, args, &placed);
    placed.results = placed.shared;
    if (op->device_argument != NO_ARGUMENT && args[op->device_argument].tag == TINFER_DEVICE) {
        tinfer_device wanted = args[op->device_argument].as.device;

        placed.results = wanted.type ? wanted : (tinfer_device){0};
    }
    return placed;
}

typedef struct device_text {
    char bytes[32];
} device_text;

static device_text spell(tinfer_device device)
{
    const char *name = enumerator_name(TINFER_DEVICE, device.type);
    device_text spelled;

    (void)snprintf(spelled.bytes, sizeof spelled.bytes, device.index_plus_one ? "%s:%d" : "%s",
                   name ? name : "an unknown device", device.index_plus_one - 1);
    return spelled;
}

tinfer_status refuse_stray(rule_call *call, placement placed)
{
    const tinfer_op *op = call->op;
    const char *stray = op_string(op, op_parameter(op, placed.stray)->name);

    if (place_of(op, placed.stray) == PLACE_ON_CPU)
        return tinfer_error_set(&call->result->error, TINFER_INVALID,
                                "expected %s on the CPU, but it is on %s", stray,
                                spell(placed.stray_device).bytes);
    return tinfer_error_set(&call->result->error, TINFER_INVALID,
                            "expected all tensors on one device, but %s is on %s and %s on %s",
                            op_string(op, op_parameter(op, placed.first)->name),
                            spell(placed.shared).bytes, stray, spell(placed.stray_device).bytes);
}

void place_returns(rule_call *call)
{
    const tinfer_op *op = call->op;

    for (tinfer_output *output = call->result->outputs; output < call->next_output; output++)
        if (output->return_index < op->return_count &&
            place_of(op, op->argument_count + output->return_index) == PLACE_ON_CPU)
            output->tensor.device = (tinfer_device){0};
}
