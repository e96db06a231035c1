#include "types/printed_tensor.h"

#include "types/dtype.h"
#include "types/limits.h"
#include "types/result_type.h"
#include "types/tensor_reader.h"
#include "types/value.h"
#include "types/value_reader.h"

/* As PRINTED_PARAMETERS lists them. */
enum { DATA, SIZE, SHAPE, STRIDE, DTYPE, DEVICE, REQUIRES_GRAD, GRAD_FN };

static bool refuse(scanner *in, const char *reason)
{
    return scanner_fail(in, TINFER_INVALID, "in the tensor before this, %s", reason);
}

bool to_device(scanner *in, tinfer_value *value)
{
    if (value->tag == TINFER_STRING) {
        int type = device_type_named((word){value->as.string, value->length});

        if (type >= 0)
            *value = tinfer_device_value((tinfer_device){(uint8_t)type, 0});
        else if (!read_quoted(in, *value, value))
            return false;
    }
    return value->tag == TINFER_DEVICE ||
           scanner_fail(in, TINFER_INVALID, "expected a device, such as 'cuda:0', before this");
}

bool is_int_sequence(tinfer_value value)
{
    return holds_integers(value) || (value.tag == TINFER_LIST && !value.length);
}

static bool is_list(tinfer_value value)
{
    return holds_integers(value) || holds_items(value);
}

/* Raises `*dtype` to what torch.tensor makes of the numbers, which must fill the sizes. */
static bool check_data(scanner *in, tinfer_value data, const tinfer_dim *sizes, int rank,
                       tinfer_dtype *dtype)
{
    if (rank == 0 && number_dtype(data.tag)) {
        tinfer_dtype own = tinfer_result_type(&data, 1, in->default_dtype);

        *dtype = *dtype ? tinfer_promote_types(*dtype, own) : own;
        return true;
    }
    if (rank == 0 || !is_list(data) || data.length != *sizes)
        return refuse(in, "the data must be numbers, in lists of equal lengths");
    for (uint32_t i = 0; i < data.length; i++)
        if (!check_data(in, list_item(data, i), sizes + 1, rank - 1, dtype))
            return false;
    return true;
}

/* Floats are printed rounded, and no rule reads more than a vector, so only those of ints stay. */
static bool take_data(scanner *in, tinfer_value data, tinfer_tensor *tensor)
{
    tinfer_dim sizes[MAX_RANK];

    for (tinfer_value item = data; is_list(item) && tensor->rank < MAX_RANK;) {
        sizes[tensor->rank++] = item.length;
        item = item.length ? list_item(item, 0) : tinfer_none();
    }

    size_t bytes = (size_t)tensor->rank * sizeof *sizes;
    if (!check_data(in, data, sizes, tensor->rank, &tensor->dtype) ||
        !(tensor->sizes = scanner_keep(in, sizes, bytes, bytes)))
        return false;
    return (data.tag != TINFER_INT && data.tag != TINFER_INT_LIST) ||
           (tensor->contents = scanner_keep(in, &data, sizeof data, sizeof data));
}

static bool take_extents(scanner *in, tinfer_value list, const tinfer_dim **extents)
{
    if (!is_int_sequence(list))
        return refuse(in, "the sizes and the strides must be lists of ints");
    if (list.length > MAX_RANK)
        return scanner_fail(in, TINFER_OVER_LIMIT, "the rank is over the limit of %d", MAX_RANK);
    for (uint32_t i = 0; i < list.length; i++) {
        tinfer_value item = list_item(list, i);

        if (item.tag == TINFER_INT ? item.as.integer < 0 : !is_extent(in, item.as.integer))
            return refuse(in, "a size or a stride is negative");
    }
    *extents = list.as.integers;
    return true;
}

static bool take_geometry(scanner *in, const tinfer_value *given, tinfer_tensor *tensor)
{
    tinfer_value size = given[given[SIZE].tag == TINFER_NONE ? SHAPE : SIZE];

    if (given[DATA].tag == TINFER_NONE && size.tag == TINFER_NONE)
        return refuse(in, "there is neither data nor a size");
    if (given[DATA].tag != TINFER_NONE && !take_data(in, given[DATA], tensor))
        return false;
    if (size.tag != TINFER_NONE) {
        tensor->rank = (int32_t)size.length;
        tensor->contents = NULL;
        if (!take_extents(in, size, &tensor->sizes))
            return false;
    }
    if (given[STRIDE].tag == TINFER_NONE)
        return imply_strides(in, tensor);
    return take_extents(in, given[STRIDE], &tensor->strides) &&
           (given[STRIDE].length == (uint32_t)tensor->rank ||
            refuse(in, "there must be a stride for each size"));
}

/* repr leaves out the CPU, and the dtype that the data implies. */
bool make_printed_tensor(scanner *in, const tinfer_value *given, tinfer_value *made)
{
    tinfer_tensor tensor = {0};
    tinfer_value device = given[DEVICE];

    if (!take_geometry(in, given, &tensor) ||
        (device.tag != TINFER_NONE && !to_device(in, &device)))
        return false;
    if (given[DTYPE].tag == TINFER_DTYPE)
        tensor.dtype = (tinfer_dtype)given[DTYPE].as.integer;
    else if (given[DTYPE].tag != TINFER_NONE)
        return refuse(in, "the dtype must be one such as torch.float32");
    else if (!tensor.dtype)
        tensor.dtype = in->default_dtype;
    if (!dtype_in(tensor.dtype, INTEGRAL_DTYPES))
        tensor.contents = NULL;
    if (device.tag == TINFER_DEVICE)
        tensor.device = device.as.device;
    if (given[REQUIRES_GRAD].as.integer || given[GRAD_FN].tag != TINFER_NONE)
        tensor.flags = TINFER_TENSOR_REQUIRES_GRAD;
    *made = tinfer_tensor_value(scanner_keep(in, &tensor, sizeof tensor, sizeof tensor));
    return made->as.tensor;
}
