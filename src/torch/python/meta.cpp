/* The switch, and a call as __torch_dispatch__ gets it. Only tinfer/meta/fake.py knows what a fake
 * tensor is. */
#include "torch/python/meta.hpp"

#include "torch/describe.hpp"
#include "torch/meta/meta.hpp"

#include <pybind11/stl.h>
#include <tinfer/torch.h>
#include <torch/csrc/Device.h>
#include <torch/csrc/Dtype.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/Generator.h>
#include <torch/csrc/Layout.h>
#include <torch/csrc/MemoryFormat.h>
#include <torch/csrc/autograd/python_variable.h>
#include <torch/csrc/utils/python_symnode.h>

namespace tinfer::python
{
namespace
{

using MaybeIValue = std::optional<c10::IValue>;

MaybeIValue boxed_argument(PyObject *object);

MaybeIValue boxed_list(PyObject *sequence)
{
    c10::impl::GenericList list(c10::AnyType::get());

    list.reserve(PySequence_Fast_GET_SIZE(sequence));
    for (Py_ssize_t i = 0; i < PySequence_Fast_GET_SIZE(sequence); i++) {
        MaybeIValue item = boxed_argument(PySequence_Fast_GET_ITEM(sequence, i));

        if (!item)
            return std::nullopt;
        list.push_back(std::move(*item));
    }
    return list;
}

MaybeIValue boxed_option(PyObject *object)
{
    if (THPDtype_Check(object))
        return reinterpret_cast<THPDtype *>(object)->scalar_type;
    if (THPDevice_Check(object))
        return reinterpret_cast<THPDevice *>(object)->device;
    if (THPLayout_Check(object))
        return reinterpret_cast<THPLayout *>(object)->layout;
    if (THPMemoryFormat_Check(object))
        return reinterpret_cast<THPMemoryFormat *>(object)->memory_format;
    if (PyUnicode_Check(object))
        return py::handle(object).cast<std::string>();
    if (THPGenerator_Check(object) == 1)
        return reinterpret_cast<THPGenerator *>(object)->cdata;
    return std::nullopt;
}

/* Nothing for what no rule reads. Unlike libtorch's conversion, it makes no tensor of a number. */
MaybeIValue boxed_argument(PyObject *object)
{
    int overflow = 0;

    if (PyLong_CheckExact(object)) {
        int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);

        return overflow ? std::nullopt : MaybeIValue(number);
    }
    if (PyObject_TypeCheck(object, reinterpret_cast<PyTypeObject *>(THPVariableClass)))
        return THPVariable_Unpack(object);
    if (PyList_Check(object) || PyTuple_Check(object))
        return boxed_list(object);
    if (object == Py_None)
        return c10::IValue();
    if (PyBool_Check(object))
        return object == Py_True;
    if (PyFloat_Check(object))
        return PyFloat_AS_DOUBLE(object);
    if (PyComplex_Check(object))
        return c10::complex<double>(PyComplex_RealAsDouble(object), PyComplex_ImagAsDouble(object));
    if (torch::is_symint(object))
        return py::handle(object).cast<c10::SymInt>();
    return boxed_option(object);
}

bool fill_stack(const c10::FunctionSchema &schema, py::handle args, const py::dict &kwargs,
                c10::Stack &stack)
{
    size_t by_position = PySequence_Fast_GET_SIZE(args.ptr());

    stack.reserve(schema.arguments().size());
    for (const c10::Argument &parameter : schema.arguments()) {
        PyObject *given =
            stack.size() < by_position ? PySequence_Fast_GET_ITEM(args.ptr(), stack.size())
            : kwargs.empty()           ? nullptr
                             : PyDict_GetItemString(kwargs.ptr(), parameter.name().c_str());
        MaybeIValue value = given ? boxed_argument(given) : parameter.default_value();

        if (!value)
            return false;
        stack.push_back(std::move(*value));
    }
    return true;
}

/* Turns the returns into Python's objects, with `wrap(mode, tensor, device)` for each new tensor.
 */
struct FakeReturns {
    py::handle wrap, mode;
    const c10::Device *next_device;

    py::object tensor_object(const at::Tensor &tensor)
    {
        py::object object = owned(THPVariable_Wrap(tensor));

        if (!tensor.defined() || tensor.unsafeGetTensorImpl()->is_python_dispatch())
            return object;
        return wrap(mode, object, owned(THPDevice_New(*next_device++)));
    }

    template <class Sequence> Sequence each(c10::ArrayRef<c10::IValue> values)
    {
        Sequence objects(values.size());

        for (size_t i = 0; i < values.size(); i++)
            objects[i] = one(values[i]);
        return objects;
    }

    py::object one(const c10::IValue &value)
    {
        if (value.isTensor())
            return tensor_object(value.toTensor());
        if (value.isList())
            return each<py::list>(value.toListRef());
        if (value.isBool())
            return py::bool_(value.toBool());
        if (value.isDouble())
            return py::float_(value.toDouble());
        return value.isNone() ? py::none() : py::cast(value.toSymInt());
    }
};

/* `name` is "aten::add.Tensor". NotImplemented leaves the call to PyTorch. */
py::object answer_fake(std::string_view name, const py::object &args, const py::dict &kwargs,
                       py::handle wrap, py::handle mode)
{
    size_t dot = std::min(name.find('.'), name.size());
    auto handle = c10::Dispatcher::singleton().findSchema(
        {std::string(name.substr(0, dot)),
         std::string(name.substr(std::min(dot + 1, name.size())))});
    c10::Stack stack;
    meta::Devices devices;

    if (!handle || meta::WithoutRules::holds() || !meta::suits_rules(*handle))
        return py::reinterpret_borrow<py::object>(Py_NotImplemented);
    if (!fill_stack(handle->schema(), py::tuple(args), kwargs, stack) ||
        !meta::answer_fake(*handle, stack, devices)) {
        meta::count_fallback(*handle);
        return py::reinterpret_borrow<py::object>(Py_NotImplemented);
    }

    FakeReturns returns = {wrap, mode, devices.data()};

    if (stack.empty())
        return py::none();
    return stack.size() == 1 ? returns.one(stack[0]) : returns.each<py::tuple>(stack);
}

py::object without_rules(const py::function &function, const py::args &args)
{
    const meta::WithoutRules unaided;

    return function(*args);
}

void enable_meta(const std::optional<std::string> &target)
{
    tinfer_error error;
    tinfer_status status = tinfer_torch_set_meta_target(target ? target->c_str() : nullptr, &error);

    TORCH_CHECK_VALUE(status != TINFER_INVALID, message_of(error));
    TORCH_CHECK(status == TINFER_OK && tinfer_torch_register_meta_kernels(&error) == TINFER_OK,
                message_of(error));
}

} // namespace

/* The switch keeps the interpreter's lock, which holds other threads outside the dispatcher. */
void define_meta(py::module_ &module)
{
    module.def("enable_meta", torch::wrap_pybind_function(enable_meta));
    module.def("disable_meta", tinfer_torch_unregister_meta_kernels);
    module.def("meta_counts", [] {
        return std::pair(tinfer_torch_meta_count(TINFER_META_RULE), meta::fallbacks());
    });
    module.def("answer_fake", torch::wrap_pybind_function(answer_fake));
    module.def("without_rules", without_rules);
}

} // namespace tinfer::python
