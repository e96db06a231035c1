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
        raise(unknown_result_error, "no rule takes an int of 2**63 or more");
    if (overflow)
        raise(invalid_call_error, "an int does not fit in 64 bits");
    if (number == -1 && PyErr_Occurred())
        throw py::error_already_set();
    return tinfer_int(number);
}

} // namespace

tinfer_value Values::read(PyObject *object, Wanted wanted, bool in_list)
{
    if (THPVariable_CheckExact(object))
        return read_tensor(object);
    if (PyLong_CheckExact(object) && wanted != Wanted::device)
        return read_int(object);
    if (object == Py_None)
        return tinfer_none();
    if (wanted == Wanted::device)
        return tinfer_device_value(device_argument(object));
    if (!in_list && (PyList_Check(object) || PyTuple_Check(object)))
        return read_list(object, wanted);
    if (const tinfer_tensor *described = spec_tensor(object))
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

    if (!is_dense(impl))
        raise(unknown_result_error, "only dense tensors whose sizes are numbers have rules");
    return tensor_value(impl, memory);
}

tinfer_value Values::read_list(PyObject *list, Wanted wanted)
{
    /* A copy, where reading an item might run Python code that changes the list. */
    py::object items = owned(PySequence_Tuple(list));
    size_t count = PyTuple_GET_SIZE(items.ptr());
    tinfer_value *values = memory.take<tinfer_value>(count);
    bool all_ints = wanted != Wanted::tensor;

    kept_.push_back(items);
    for (size_t i = 0; i < count; i++) {
        values[i] = read(PyTuple_GET_ITEM(items.ptr(), i), wanted, true);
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
    tinfer_value *parsed = nullptr;
    tinfer_error error;

    if (wanted != Wanted::string &&
        tinfer_value_parse(nullptr, text.data(), text.size(), &parsed, &error) == TINFER_OK) {
        kept_.push_back(py::capsule(
            parsed, [](void *value) { tinfer_value_free(static_cast<tinfer_value *>(value)); }));
        /* "none" is also one of gelu's modes. */
        if (parsed->tag != TINFER_NONE || wanted == Wanted::tensor)
            return *parsed;
    }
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
        return tinfer_none();
    if (PyIndex_Check(object))
        return read_int(object);
    if (py::isinstance(object, py::module_::import("numbers").attr("Real")))
        return tinfer_double(py::handle(object).cast<double>());
    raise(PyExc_TypeError,
          std::string("an argument cannot be a ") + Py_TYPE(object)->tp_name + " here");
}

py::object object_of(tinfer_value value)
{
    if (value.tag == TINFER_BOOL)
        return py::bool_(value.as.integer);
    if (value.tag == TINFER_DOUBLE)
        return py::float_(value.as.real);
    if (value.tag == TINFER_COMPLEX)
        return owned(
            PyComplex_FromDoubles(value.as.complex_number->real, value.as.complex_number->imag));
    if (value.tag == TINFER_DTYPE)
        return dtype_object(static_cast<tinfer_dtype>(value.as.integer));
    if (value.tag == TINFER_INT_LIST)
        return py::cast(std::vector(value.as.integers, value.as.integers + value.length));
    TORCH_CHECK_NOT_IMPLEMENTED(value.tag == TINFER_INT, "no Python object stands for ",
                                formatted(tinfer_value_format, nullptr, value));
    return py::int_(value.as.integer);
}

} // namespace tinfer::python
