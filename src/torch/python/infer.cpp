/* tinfer.infer: finding the operator, binding the arguments, and arranging the returns. */
#include "torch/python/infer.hpp"

#include "torch/describe.hpp"
#include "torch/python/errors.hpp"
#include "torch/python/values.hpp"

#include <pybind11/stl.h>
#include <torch/csrc/Exceptions.h>

namespace tinfer::python
{
namespace
{

Wanted wanted_by(const tinfer_parameter &parameter)
{
    std::string_view type = parameter.type;

    if (parameter.flags & (TINFER_PARAMETER_TENSOR | TINFER_PARAMETER_OPAQUE))
        return parameter.flags & TINFER_PARAMETER_TENSOR ? Wanted::tensor : Wanted::opaque;
    if (type.starts_with("Device") && !type.starts_with("DeviceIndex"))
        return Wanted::device;
    if (type.starts_with("ScalarType"))
        return Wanted::dtype;
    if (type.starts_with("SymInt") || type.starts_with("int") || type.starts_with("Scalar"))
        return Wanted::size;
    return type.starts_with("str") ? Wanted::string : Wanted::anything;
}

bool requires_tensors(const tinfer_parameter &parameter)
{
    return parameter.flags & TINFER_PARAMETER_TENSOR && !strchr(parameter.type, '?');
}

/* Python gets an undefined tensor as None. Some kernels take one that their schemas do not allow,
 * and no rule knows which. */
bool holds_none(const tinfer_value &value)
{
    return value.tag == TINFER_LIST
               ? std::any_of(value.as.items, value.as.items + value.length, holds_none)
               : value.tag == TINFER_NONE;
}

struct Signature {
    struct Parameter {
        py::handle name; /* interned, as keywords nearly always are */
        const tinfer_value *default_value;
        Wanted wanted;
        bool requires_tensors;
    };

    const tinfer_op *op;
    std::vector<Parameter> parameters;
    size_t positional_count = 0;
    std::vector<bool> returns_list;

    explicit Signature(const tinfer_op *op) : op(op)
    {
        for (size_t i = 0; i < tinfer_op_argument_count(op); i++) {
            tinfer_parameter given = tinfer_op_argument(op, i);

            parameters.push_back({owned(PyUnicode_InternFromString(given.name)).release(),
                                  given.default_value, wanted_by(given), requires_tensors(given)});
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
        if (parameter.requires_tensors && C10_UNLIKELY(holds_none(bound[i])))
            raise_unknown("no rule tells what an undefined tensor gives");
    }
    return {bound, count};
}

/* A lone name stays bare, so that the overload tells whether it is a string or a size. */
std::string argument_text(PyObject *object, Wanted wanted, Values &values)
{
    if (PyUnicode_Check(object) && PyUnicode_IsIdentifier(object) && PyUnicode_IS_ASCII(object))
        return py::handle(object).cast<std::string>();

    tinfer_value value = values.read(object, wanted);

    return formatted(tinfer_value_format, values.dims.context(), value);
}

/* The notation's reader knows which overload the arguments fit. */
const tinfer_op *choose_overload(tinfer_context *reading, const std::string &name,
                                 const Arguments &given)
{
    std::string call = name + "(";
    const tinfer_op *op = nullptr;
    tinfer_value *parsed = nullptr;
    tinfer_error error;
    Values values;

    for (PyObject *object : given.positional)
        call += argument_text(object, Wanted::anything, values) + ",";
    for (size_t i = 0; i < given.keywords.size(); i++) {
        auto keyword = py::handle(given.keywords[i]).cast<std::string>();

        call += keyword + "=" +
                argument_text(given.keyword_values[i],
                              keyword == "device" ? Wanted::device : Wanted::anything, values) +
                ",";
    }
    call += ")";

    tinfer_status status =
        tinfer_call_parse(reading, call.data(), call.size(), &op, &parsed, &error);

    tinfer_symbols_rewind(reading, {});
    if (status != TINFER_OK)
        raise(error);
    tinfer_value_free(parsed);
    return op;
}

/* What the first argument of `infer` stands for. */
struct Located {
    const Signature *signature; /* null: the arguments choose an overload of `name` */
    std::string name;
};

Located locate(py::handle op)
{
    using Name = std::pair<std::string, std::optional<std::string>>;
    auto named =
        py::module_::import("tinfer.op_names").attr("locate")(op).cast<std::optional<Name>>();

    if (!named)
        raise_unknown(py::str("{} has no schema, and so no rule").format(op).cast<std::string>());

    auto &[name, overload] = *named;
    c10::OperatorName whole(name, overload.value_or(""));

    if (!overload && name.starts_with("aten::"))
        return {nullptr, name};
    if (const tinfer_op *found = find_named_op(whole))
        return {&signature_of(found), name};
    /* Some overloads of torch.ops belong to TorchScript alone. */
    if (!PyUnicode_Check(op.ptr()) || c10::Dispatcher::singleton().findSchema(whole))
        raise_unknown("there is no rule for " + c10::toString(whole));
    raise_invalid("there is no operator " + c10::toString(whole));
}

/* Overloads are kept by address, as their own hash is Python code. Other libraries' operators are
 * not kept, since they can be defined anew. */
const Located &located_op(PyObject *op, Located &unkept)
{
    static auto *const kept = new std::unordered_map<PyObject *, Located>;
    constexpr size_t most_kept = 1 << 15;
    py::object key = py::reinterpret_borrow<py::object>(op);

    if (PyUnicode_CheckExact(op))
        PyUnicode_InternInPlace(&key.ptr());
    if (auto found = kept->find(key.ptr()); found != kept->end())
        return found->second;
    unkept = locate(op);
    if (unkept.name.starts_with("aten::") && kept->size() < most_kept)
        kept->emplace(key.release().ptr(), unkept);
    return unkept;
}

py::object returned_item(const tinfer_op *op, const tinfer_output &output, Dims &dims)
{
    if (output.kind == TINFER_OUTPUT_UNDEFINED)
        return py::none();
    if (output.kind == TINFER_OUTPUT_VALUE && !output.value)
        raise_unknown("a value that it returns is not known");
    return output.kind == TINFER_OUTPUT_VALUE ? object_of(*output.value, dims)
                                              : new_spec(op, output, dims);
}

py::object returns_of(const Signature &signature, const tinfer_result &result, Dims &dims)
{
    size_t count = signature.returns_list.size();

    if (count == 1 && !signature.returns_list[0])
        return returned_item(signature.op, *result.outputs, dims);
    if (count == 0)
        return py::none();

    py::tuple returns(count);

    for (size_t i = 0; i < count; i++)
        returns[i] = signature.returns_list[i] ? py::object(py::list()) : py::object(py::none());
    for (const tinfer_output &output : c10::ArrayRef(result.outputs, result.count)) {
        if (output.return_index == TINFER_NOT_RETURNED)
            continue;

        py::object item = returned_item(signature.op, output, dims);

        if (signature.returns_list[output.return_index] && !py::isinstance<py::list>(item))
            returns[output.return_index].cast<py::list>().append(item);
        else
            returns[output.return_index] = item;
    }
    return count == 1 ? py::object(returns[0]) : std::move(returns);
}

py::object answer(const PythonTarget &target, const Located &op, const Arguments &given)
{
    const Signature &signature =
        op.signature ? *op.signature
                     : signature_of(choose_overload(target.reading.get(), op.name, given));
    Values values(target.symbols.get());
    tinfer_result result;
    tinfer_status status = values.dims.infer(values.memory, target.target.context(), signature.op,
                                             bind(signature, given, values), result);

    if (status == TINFER_DATA_DEPENDENT)
        raise(result.error, "; it is " + formatted(tinfer_result_format, values.dims.context(),
                                                   signature.op, &result));
    if (status != TINFER_OK)
        raise(result.error);
    return returns_of(signature, result, values.dims);
}

/* `self` is a capsule of the PythonTarget. */
PyObject *infer(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *keywords)
{
    HANDLE_TH_ERRORS
    TORCH_CHECK_TYPE(count > 0, "infer takes an operator first");

    const Arguments given = {
        {args + 1, args + count},
        keywords ? c10::ArrayRef(PySequence_Fast_ITEMS(keywords), PyTuple_GET_SIZE(keywords))
                 : c10::ArrayRef<PyObject *>(),
        args + count};
    Located unkept;
    const Located &op = located_op(args[0], unkept);

    try {
        return answer(*static_cast<PythonTarget *>(PyCapsule_GetPointer(self, nullptr)), op, given)
            .release()
            .ptr();
    } catch (...) {
        reraise_as_documented();
    }
    END_HANDLE_TH_ERRORS
}

} // namespace

/* pybind11's way of calling would take longer than all the rest. */
py::object infer_function(const PythonTarget &target)
{
    static PyMethodDef definition = {
        "infer", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(infer)),
        METH_FASTCALL | METH_KEYWORDS,
        "infer(op, /, *args, **kwargs)\n--\n\n"
        "What `op` would return, with a TensorSpec in place of each tensor."};
    py::capsule owner(new PythonTarget(target),
                      [](void *kept) { delete static_cast<PythonTarget *>(kept); });

    return owned(PyCFunction_NewEx(&definition, owner.ptr(), py::str("tinfer").ptr()));
}

} // namespace tinfer::python
