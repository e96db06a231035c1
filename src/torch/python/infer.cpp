/* tinfer.infer: from Python's objects straight to values, and from outputs back. */
#include "torch/python/infer.hpp"

#include "torch/describe.hpp"

#include <tinfer/adapter.hpp>
#include <torch/csrc/Dtype.h>
#include <torch/csrc/Generator.h>
#include <torch/csrc/Layout.h>
#include <torch/csrc/MemoryFormat.h>
#include <torch/csrc/autograd/python_variable.h>

namespace tinfer::python
{
namespace
{

py::handle invalid_call_error, unknown_result_error;

[[noreturn]] void raise(py::handle type, const std::string &message)
{
    py::set_error(type, message.c_str());
    throw py::error_already_set();
}

[[noreturn]] void raise(const tinfer_error &error, const std::string &addition = "")
{
    bool is_unknown = error.status == TINFER_DATA_DEPENDENT || error.status == TINFER_NO_RULE;

    raise(error.status == TINFER_NO_MEMORY ? py::handle(PyExc_MemoryError)
          : is_unknown                     ? unknown_result_error
                                           : invalid_call_error,
          message_of(error) + addition);
}

/* What a parameter makes of a string, or of an empty list. */
enum class Wanted { tensor, device, string, anything };

struct Signature {
    struct Parameter {
        py::handle name; /* interned, as keywords nearly always are */
        const tinfer_value *default_value;
        Wanted wanted;
    };

    const tinfer_op *op;
    std::vector<Parameter> parameters;
    size_t positional_count = 0;
    std::vector<bool> returns_list;

    explicit Signature(const tinfer_op *op) : op(op)
    {
        for (size_t i = 0; i < tinfer_op_argument_count(op); i++) {
            tinfer_parameter given = tinfer_op_argument(op, i);
            std::string_view type = given.type;

            parameters.push_back({owned(PyUnicode_InternFromString(given.name)).release(),
                                  given.default_value,
                                  given.flags & TINFER_PARAMETER_TENSOR ? Wanted::tensor
                                  : type.starts_with("Device")          ? Wanted::device
                                  : type.starts_with("str")             ? Wanted::string
                                                                        : Wanted::anything});
            positional_count += !(given.flags & TINFER_PARAMETER_KEYWORD_ONLY);
        }
        for (size_t i = 0; i < tinfer_op_return_count(op); i++)
            returns_list.push_back(tinfer_op_return(op, i).flags & TINFER_PARAMETER_LIST);
    }

    size_t place_of(py::handle keyword) const
    {
        for (size_t i = 0; i < parameters.size(); i++)
            if (parameters[i].name.is(keyword))
                return i;
        for (size_t i = 0; i < parameters.size(); i++)
            if (parameters[i].name.equal(keyword))
                return i;
        reject("it has no argument ", keyword);
    }

    [[noreturn]] void reject(const char *reason, py::handle name = py::str()) const
    {
        tinfer_error error;

        tinfer_error_set(&error, TINFER_INVALID, "%s%s", reason,
                         py::str(name).cast<std::string>().c_str());
        error.op = op;
        raise(error);
    }
};

/* The operators of the adapter last as long as the process, and so do these. */
const Signature &signature_of(const tinfer_op *op)
{
    static auto *const signatures = new std::unordered_map<const tinfer_op *, Signature>;

    return signatures->try_emplace(op, op).first->second;
}

/* Holds the values of one call. They borrow from the Python objects. */
class Values
{
public:
    tinfer_value read(PyObject *object, Wanted wanted, bool in_list = false)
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

    Memory memory;

private:
    tinfer_value read_tensor(PyObject *object)
    {
        const c10::TensorImpl &impl = *THPVariable_Unpack(object).unsafeGetTensorImpl();

        if (!is_dense(impl))
            raise(unknown_result_error, "only dense tensors whose sizes are numbers have rules");
        return tensor_value(impl, memory);
    }

    static tinfer_value read_int(PyObject *object)
    {
        int overflow = 0;
        int64_t number = PyLong_AsLongLongAndOverflow(object, &overflow);

        if (overflow)
            raise(invalid_call_error, "an int does not fit in 64 bits");
        if (number == -1 && PyErr_Occurred())
            throw py::error_already_set();
        return tinfer_int(number);
    }

    tinfer_value read_list(PyObject *list, Wanted wanted)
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
    tinfer_value read_string(PyObject *object, Wanted wanted)
    {
        auto text = py::handle(object).cast<std::string_view>();
        tinfer_value *parsed = nullptr;
        tinfer_error error;

        if (wanted != Wanted::string &&
            tinfer_value_parse(nullptr, text.data(), text.size(), &parsed, &error) == TINFER_OK) {
            kept_.push_back(py::capsule(parsed, [](void *value) {
                tinfer_value_free(static_cast<tinfer_value *>(value));
            }));
            return *parsed;
        }
        if (wanted == Wanted::tensor)
            raise(error, " in \"" + std::string(text) + "\"");
        return tinfer_string(text.data(), text.size());
    }

    tinfer_value read_rare(PyObject *object, Wanted wanted)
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

    c10::SmallVector<py::object, 8> kept_;
};

struct Arguments {
    c10::ArrayRef<PyObject *> positional, keywords;
    PyObject *const *keyword_values;
};

c10::ArrayRef<tinfer_value> bind(const Signature &signature, const Arguments &given, Values &values)
{
    size_t count = signature.parameters.size();
    tinfer_value *bound = values.memory.take<tinfer_value>(count);
    PyObject **objects = values.memory.take<PyObject *>(count);

    if (given.positional.size() > signature.positional_count)
        signature.reject("too many arguments by position: it takes ",
                         py::int_(signature.positional_count));
    std::fill(std::copy(given.positional.begin(), given.positional.end(), objects), objects + count,
              nullptr);
    for (size_t i = 0; i < given.keywords.size(); i++)
        if (std::exchange(objects[signature.place_of(given.keywords[i])], given.keyword_values[i]))
            signature.reject("there are two values for ", given.keywords[i]);
    for (size_t i = 0; i < count; i++) {
        const Signature::Parameter &parameter = signature.parameters[i];

        if (!objects[i] && !parameter.default_value)
            signature.reject("there is no value for ", parameter.name);
        bound[i] =
            objects[i] ? values.read(objects[i], parameter.wanted) : *parameter.default_value;
    }
    return {bound, count};
}

/* The notation's reader knows which overload the arguments fit. */
const tinfer_op *choose_overload(const std::string &name, const Arguments &given)
{
    std::string call = name + "(";
    const tinfer_op *op = nullptr;
    tinfer_value *parsed = nullptr;
    tinfer_error error;
    Values values;

    for (PyObject *object : given.positional)
        call +=
            formatted(tinfer_value_format, nullptr, values.read(object, Wanted::anything)) + ",";
    for (size_t i = 0; i < given.keywords.size(); i++) {
        auto keyword = py::handle(given.keywords[i]).cast<std::string>();
        tinfer_value value = values.read(given.keyword_values[i],
                                         keyword == "device" ? Wanted::device : Wanted::anything);

        call += keyword + "=" + formatted(tinfer_value_format, nullptr, value) + ",";
    }
    call += ")";
    if (tinfer_call_parse(nullptr, call.data(), call.size(), &op, &parsed, &error) != TINFER_OK)
        raise(error);
    tinfer_value_free(parsed);
    return op;
}

/* What the first argument of `infer` stands for. */
struct Target {
    const Signature *signature; /* null: the arguments choose an overload of `name` */
    std::string name;
};

Target locate(py::handle op)
{
    auto [name, overload] = py::module_::import("tinfer.op_names")
                                .attr("locate")(op)
                                .cast<std::pair<std::string, std::optional<std::string>>>();

    if (!overload && name.starts_with("aten::"))
        return {nullptr, name};

    auto handle = c10::Dispatcher::singleton().findSchema({name, overload.value_or("")});

    if (!handle)
        raise(invalid_call_error, "there is no operator " + c10::toString(c10::OperatorName(
                                                                name, overload.value_or(""))));
    if (!find_op(*handle))
        raise(unknown_result_error, "cannot read the schema " + c10::toString(handle->schema()));
    return {&signature_of(find_op(*handle)), name};
}

/* Overloads are kept by address, as their own hash is Python code. Other libraries' operators are
 * not kept, since they can be defined anew. */
const Signature &signature_for(PyObject *op, const Arguments &given)
{
    static auto *const targets = new std::unordered_map<PyObject *, Target>;
    constexpr size_t most_targets = 1 << 15;
    py::object key = py::reinterpret_borrow<py::object>(op);

    if (PyUnicode_CheckExact(op))
        PyUnicode_InternInPlace(&key.ptr());

    auto chosen = [&](const Target &target) -> const Signature & {
        return target.signature ? *target.signature
                                : signature_of(choose_overload(target.name, given));
    };

    if (auto kept = targets->find(key.ptr()); kept != targets->end())
        return chosen(kept->second);

    Target target = locate(op);

    if (target.name.starts_with("aten::") && targets->size() < most_targets)
        targets->emplace(key.release().ptr(), target);
    return chosen(target);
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

py::object object_of(const tinfer_op *op, const tinfer_output &output)
{
    if (output.kind == TINFER_OUTPUT_UNDEFINED)
        return py::none();
    return output.kind == TINFER_OUTPUT_VALUE ? object_of(*output.value) : new_spec(op, output);
}

py::object returns_of(const Signature &signature, const tinfer_result &result)
{
    size_t count = signature.returns_list.size();

    if (count == 1 && !signature.returns_list[0])
        return object_of(signature.op, *result.outputs);
    if (count == 0)
        return py::none();

    py::tuple returns(count);

    for (size_t i = 0; i < count; i++)
        returns[i] = signature.returns_list[i] ? py::object(py::list()) : py::object(py::none());
    for (const tinfer_output &output : c10::ArrayRef(result.outputs, result.count)) {
        py::object item = object_of(signature.op, output);

        if (signature.returns_list[output.return_index] && !py::isinstance<py::list>(item))
            returns[output.return_index].cast<py::list>().append(item);
        else
            returns[output.return_index] = item;
    }
    return count == 1 ? py::object(returns[0]) : std::move(returns);
}

PyObject *infer(PyObject *, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    HANDLE_TH_ERRORS
    TORCH_CHECK_TYPE(count > 0, "infer takes an operator first");

    const Arguments given = {
        {args + 1, args + count},
        keywords ? c10::ArrayRef(PySequence_Fast_ITEMS(keywords), PyTuple_GET_SIZE(keywords))
                 : c10::ArrayRef<PyObject *>(),
        args + count};
    const Signature &signature = signature_for(args[0], given);
    Values values;
    tinfer_result result;
    tinfer_status status = infer_in(values.memory, shared_context(), signature.op,
                                    bind(signature, given, values), result);

    if (status == TINFER_DATA_DEPENDENT)
        raise(result.error,
              "; it is " + formatted(tinfer_result_format, nullptr, signature.op, &result));
    if (status != TINFER_OK)
        raise(result.error);
    return returns_of(signature, result).release().ptr();
    END_HANDLE_TH_ERRORS
}

py::handle define_error(py::module_ &module, const std::string &name, const char *meaning)
{
    py::object type = owned(PyErr_NewExceptionWithDoc(("tinfer." + name).c_str(), meaning,
                                                      PyExc_RuntimeError, nullptr));

    module.add_object(name.c_str(), type);
    return type.release();
}

} // namespace

void define_infer(py::module_ &module)
{
    /* pybind11's way of calling would take longer than all the rest. */
    static PyMethodDef functions[] = {
        {"infer", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(infer)),
         METH_FASTCALL | METH_KEYWORDS,
         "infer(op, /, *args, **kwargs)\n--\n\n"
         "What `op` would return, with a TensorSpec in place of each tensor."},
        {}};

    invalid_call_error =
        define_error(module, "InvalidCallError", "PyTorch would reject the call on the CPU.");
    unknown_result_error = define_error(module, "UnknownResultError",
                                        "Only running the call would tell what it returns.");
    if (PyModule_AddFunctions(module.ptr(), functions) != 0)
        throw py::error_already_set();
}

} // namespace tinfer::python
