#include "torch/python/values.hpp"

#include "torch/describe.hpp"
#include "torch/python/errors.hpp"

#include <pybind11/stl.h>
#include <torch/csrc/Device.h>
#include <torch/csrc/Dtype.h>
#include <torch/csrc/Generator.h>
#include <torch/csrc/Layout.h>
#include <torch/csrc/MemoryFormat.h>
#include <torch/csrc/autograd/python_variable.h>
#include <torch/csrc/utils/python_symnode.h>

namespace tinfer::python
{
namespace
{

tinfer_value read_int(PyObject *object)
{
    int overflow = 0;
    int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);

    /* PyTorch takes such a number for a scalar of u64. */
    if (overflow > 0 && owned(PyNumber_Index(object)) <= py::int_(UINT64_MAX))
        raise_unknown("no rule takes an int of 2**63 or more");
    if (overflow)
        raise_invalid("an int does not fit in 64 bits");
    if (number == -1 && PyErr_Occurred())
        throw py::error_already_set();
    return tinfer_int(number);
}

/* torch.ops takes a dtype by its number too. */
tinfer_value as_dtype(tinfer_value number)
{
    if (number.as.integer < 0 || number.as.integer >= c10::NumScalarTypes)
        return number;
    return tinfer_dtype_value(dtype_of(static_cast<c10::ScalarType>(number.as.integer)));
}

tinfer_value read_device(PyObject *object)
{
    try {
        return tinfer_device_value(device_argument(object));
    } catch (const c10::Error &refusal) {
        if (PyLong_Check(object))
            raise_unknown("the device that an index stands for depends on the machine");
        raise_invalid(refusal.what_without_backtrace());
    }
}

py::list list_object(c10::ArrayRef<tinfer_value> items, Dims &dims)
{
    py::list list;

    for (const tinfer_value &item : items)
        list.append(object_of(item, dims));
    return list;
}

py::list dims_object(c10::IntArrayRef items, Dims &dims)
{
    py::list list;

    for (tinfer_dim item : items)
        list.append(dims.object_of(item));
    return list;
}

} // namespace

tinfer_value Values::read(PyObject *object, Wanted wanted, int depth)
{
    constexpr int deepest = 8;

    if (THPVariable_CheckExact(object))
        return read_tensor(object);
    if (PyLong_CheckExact(object) && wanted != Wanted::device)
        return wanted == Wanted::dtype ? as_dtype(read_int(object)) : read_int(object);
    if (object == Py_None)
        return tinfer_none();
    if (depth < deepest && (PyList_Check(object) || PyTuple_Check(object)))
        return read_list(object, wanted, depth);
    if (wanted == Wanted::device)
        return read_device(object);
    if (const tinfer_tensor *described = spec_tensor(object, dims, memory))
        return tinfer_tensor_value(described);
    if (PyBool_Check(object))
        return tinfer_bool(object == Py_True);
    if (PyFloat_Check(object))
        return tinfer_double(PyFloat_AS_DOUBLE(object));
    if (PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject *>(THPVariableClass)))
        return read_tensor(object);
    return read_rare(object, wanted);
}

tinfer_value Values::read_tensor(PyObject *object)
{
    const c10::TensorImpl &impl = *THPVariable_Unpack(object).unsafeGetTensorImpl();

    if (!impl.unsafe_storage() || impl.is_nested())
        raise_unknown("only dense tensors have rules");
    if (C10_UNLIKELY(has_symints(impl)))
        return tinfer_tensor_value(dims.describe(impl, memory));
    return tensor_value(impl, memory);
}

tinfer_value Values::read_list(PyObject *list, Wanted wanted, int depth)
{
    /* A copy, where reading an item might run Python code that changes the list. */
    py::object items = owned(PySequence_Tuple(list));
    size_t count = PyTuple_GET_SIZE(items.ptr());
    tinfer_value *values = memory.take<tinfer_value>(count);
    bool all_ints = wanted != Wanted::tensor;

    kept_.push_back(items);
    for (size_t i = 0; i < count; i++) {
        values[i] = read(PyTuple_GET_ITEM(items.ptr(), i), wanted, depth + 1);
        all_ints &= values[i].tag == TINFER_INT;
    }
    if (!all_ints)
        return tinfer_list(values, count);

    int64_t *numbers = memory.take<int64_t>(count);

    std::transform(values, values + count, numbers, [](auto item) { return item.as.integer; });
    return tinfer_int_list(numbers, count);
}

/* Where no string is wanted, one is a value in the notation: "f32[2,3]". */
tinfer_value Values::read_string(PyObject *object, Wanted wanted)
{
    auto text = py::handle(object).cast<std::string_view>();
    tinfer_error error;

    if (wanted == Wanted::string || wanted == Wanted::opaque)
        return tinfer_string(text.data(), text.size());
    if (tinfer_value *parsed = dims.parse(text, error)) {
        kept_.push_back(py::capsule(
            parsed, [](void *value) { tinfer_value_free(static_cast<tinfer_value *>(value)); }));
        /* "none" is also one of gelu's modes, and a lone name is read as a string. */
        if (wanted == Wanted::tensor || (parsed->tag != TINFER_NONE &&
                                         (parsed->tag != TINFER_STRING || wanted != Wanted::size)))
            return *parsed;
    }
    if (wanted == Wanted::size)
        return tinfer_symint(dims.read(object));
    if (wanted == Wanted::tensor)
        raise(error, " in \"" + std::string(text) + "\"");
    return tinfer_string(text.data(), text.size());
}

tinfer_value Values::read_rare(PyObject *object, Wanted wanted)
{
    if (THPDtype_Check(object))
        return tinfer_dtype_value(dtype_of(reinterpret_cast<THPDtype *>(object)->scalar_type));
    if (THPLayout_Check(object))
        return tinfer_layout_value(
            static_cast<tinfer_layout>(reinterpret_cast<THPLayout *>(object)->layout));
    if (THPMemoryFormat_Check(object))
        return tinfer_memory_format_value(static_cast<tinfer_memory_format>(
            reinterpret_cast<THPMemoryFormat *>(object)->memory_format));
    if (THPDevice_Check(object))
        return tinfer_device_value(device_argument(object));
    if (PyUnicode_Check(object))
        return read_string(object, wanted);
    if (PyComplex_Check(object))
        return complex_value({PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object)},
                             memory);
    /* No result depends on which generator is used. */
    if (THPGenerator_Check(object) == 1)
        return tinfer_generator(nullptr);
    if (wanted == Wanted::opaque)
        return tinfer_opaque(object);
    if (torch::is_symint(object))
        return tinfer_symint(dims.read(object));
    /* Asking one for its number would tie the user's trace to that number. */
    if (torch::is_symfloat(object) || torch::is_symbool(object))
        raise_unknown("no rule takes a SymFloat or a SymBool");
    if (PyIndex_Check(object))
        return read_int(object);
    if (py::isinstance(object, py::module_::import("numbers").attr("Real")))
        return tinfer_double(py::handle(object).cast<double>());
    if (wanted == Wanted::tensor)
        raise_invalid(std::string("a tensor cannot be a ") + Py_TYPE(object)->tp_name,
                      TINFER_TYPE_ERROR);
    return tinfer_opaque(object);
}

py::object object_of(tinfer_value value, Dims &dims)
{
    switch (value.tag) {
    case TINFER_TENSOR:
        return new_spec(*value.as.tensor, dims);
    case TINFER_SYMINT:
        return dims.object_of(value.as.integer);
    case TINFER_SYMINT_LIST:
        return dims_object({value.as.integers, value.length}, dims);
    case TINFER_INT:
        return py::int_(value.as.integer);
    case TINFER_BOOL:
        return py::bool_(value.as.integer);
    case TINFER_DOUBLE:
        return py::float_(value.as.real);
    case TINFER_COMPLEX:
        return owned(
            PyComplex_FromDoubles(value.as.complex_number->real, value.as.complex_number->imag));
    case TINFER_STRING:
        return py::str(value.as.string, value.length);
    case TINFER_DTYPE:
        return dtype_object(static_cast<tinfer_dtype>(value.as.integer));
    case TINFER_DEVICE:
        return owned(THPDevice_New(device_of(value.as.device)));
    case TINFER_LAYOUT:
    case TINFER_MEMORY_FORMAT:
        return py::module_::import("torch").attr(
            formatted(tinfer_value_format, nullptr, value).c_str());
    case TINFER_INT_LIST:
        return py::cast(std::vector(value.as.integers, value.as.integers + value.length));
    case TINFER_LIST:
    case TINFER_TUPLE:
        return list_object({value.as.items, value.length}, dims);
    default:
        return py::none();
    }
}

} // namespace tinfer::python
