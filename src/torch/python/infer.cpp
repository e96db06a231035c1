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

py::object returned_item(const tinfer_op *op, const tinfer_output &output)
{
    if (output.kind == TINFER_OUTPUT_UNDEFINED)
        return py::none();
    return output.kind == TINFER_OUTPUT_VALUE ? object_of(*output.value) : new_spec(op, output);
}

py::object returns_of(const Signature &signature, const tinfer_result &result)
{
    size_t count = signature.returns_list.size();

    if (count == 1 && !signature.returns_list[0])
        return returned_item(signature.op, *result.outputs);
    if (count == 0)
        return py::none();

    py::tuple returns(count);

    for (size_t i = 0; i < count; i++)
        returns[i] = signature.returns_list[i] ? py::object(py::list()) : py::object(py::none());
    for (const tinfer_output &output : c10::ArrayRef(result.outputs, result.count)) {
        py::object item = returned_item(signature.op, output);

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

    if (PyModule_AddFunctions(module.ptr(), functions) != 0)
        throw py::error_already_set();
}

} // namespace tinfer::python
