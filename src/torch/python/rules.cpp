/* Rules for custom operators from Python: named ones, or a function of TensorSpecs. */
#include "torch/python/rules.hpp"

#include "torch/describe.hpp"
#include "torch/python/errors.hpp"
#include "torch/python/values.hpp"

#include <pybind11/stl.h>
#include <torch/csrc/Exceptions.h>

namespace tinfer::python
{
namespace
{

/* The `a` of "Tensor(a!)" or "Tensor(a -> *)"; empty without a mark. */
std::string_view alias_name(const tinfer_parameter &parameter)
{
    const char *mark = strchr(parameter.type, '(');

    if (!(parameter.flags & TINFER_PARAMETER_ALIASED))
        return {};
    return {mark + 1, strcspn(mark + 1, " !-|)")};
}

/* One call of a function that is a rule. */
class RuleCall
{
public:
    RuleCall(const tinfer_op *op, const tinfer_value *args, tinfer_result *result)
        : op_(op), args_(args), result_(result)
    {
    }

    tinfer_status ask(py::handle rule)
    {
        py::list positional;
        py::dict keywords;

        for (size_t i = 0; i < tinfer_op_argument_count(op_); i++) {
            tinfer_parameter parameter = tinfer_op_argument(op_, i);

            if (parameter.flags & TINFER_PARAMETER_KEYWORD_ONLY)
                keywords[parameter.name] = object_of(args_[i], values_.dims);
            else
                positional.append(object_of(args_[i], values_.dims));
        }
        add_returns(rule(*positional, **keywords));
        return status_;
    }

private:
    void fail(const char *reason)
    {
        if (status_ == TINFER_OK)
            status_ = tinfer_error_set(&result_->error, TINFER_FAILED, "its rule %s", reason);
    }

    static bool is_sequence(py::handle object)
    {
        return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
    }

    void add_returns(const py::object &returned)
    {
        size_t count = tinfer_op_return_count(op_);

        if (count == 1)
            return add_return(returned, 0);
        if (count && (!is_sequence(returned) || py::len(returned) != count))
            return fail("must give a tuple with an item for each return");
        for (size_t i = 0; i < count; i++)
            add_return(returned[py::int_(i)], i);
    }

    void add_return(const py::object &returned, size_t index)
    {
        if (!(tinfer_op_return(op_, index).flags & TINFER_PARAMETER_LIST))
            return add_item(returned, index);
        if (!is_sequence(returned))
            return fail("must give a list where the schema returns one");
        for (py::handle item : returned)
            add_item(item, index);
    }

    void add_item(py::handle item, size_t index)
    {
        tinfer_parameter wanted = tinfer_op_return(op_, index);
        tinfer_value value = values_.read(item.ptr(), Wanted::opaque);
        tinfer_output output = {};

        if (values_.dims.context())
            return fail("must give numbers for sizes");
        if (value.tag == TINFER_TENSOR) {
            output.tensor = *value.as.tensor;
            output.tensor.flags &= TINFER_TENSOR_CONJUGATE | TINFER_TENSOR_NEGATIVE;
            output.tensor.storage = output.tensor.contents = nullptr;
            find_alias(wanted, output);
        } else if (value.tag == TINFER_NONE) {
            output.kind = TINFER_OUTPUT_UNDEFINED;
        } else {
            output.kind = TINFER_OUTPUT_VALUE;
            output.value = &value;
            output.tensor.dtype = tinfer_result_type(&value, 1, TINFER_F64);
        }
        if (value.tag == TINFER_NONE ? !strchr(wanted.type, '?') && !is_tensor(wanted)
                                     : (value.tag == TINFER_TENSOR) != is_tensor(wanted))
            fail(
                "must give a TensorSpec for each tensor that the schema returns, and for no other");
        output.return_index = static_cast<uint8_t>(index);
        if (status_ == TINFER_OK)
            status_ = tinfer_result_add(result_, &output);
    }

    static bool is_tensor(const tinfer_parameter &parameter)
    {
        return parameter.flags & TINFER_PARAMETER_TENSOR;
    }

    /* A spec cannot tell whose storage it is on, but the schema's marks do. */
    void find_alias(const tinfer_parameter &wanted, tinfer_output &output)
    {
        if (alias_name(wanted).empty())
            return;
        for (size_t i = 0; i < tinfer_op_argument_count(op_); i++) {
            if (args_[i].tag != TINFER_TENSOR ||
                alias_name(tinfer_op_argument(op_, i)) != alias_name(wanted))
                continue;

            const tinfer_tensor &base = *args_[i].as.tensor;

            output.kind = wanted.flags & TINFER_PARAMETER_WRITTEN ? TINFER_OUTPUT_ARGUMENT
                                                                  : TINFER_OUTPUT_VIEW;
            output.argument = static_cast<uint16_t>(i);
            output.tensor.device = base.device;
            output.tensor.storage = base.storage;
            output.tensor.storage_bytes = std::max(output.tensor.storage_bytes, base.storage_bytes);
            return;
        }
        fail("cannot say which tensor a return is an alias of");
    }

    const tinfer_op *op_;
    const tinfer_value *args_;
    tinfer_result *result_;
    tinfer_status status_ = TINFER_OK;
    Values values_;
};

tinfer_status ask_function(void *function, tinfer_context *, const tinfer_op *op,
                           const tinfer_value *args, size_t, tinfer_result *result) noexcept
{
    const py::gil_scoped_acquire gil;

    try {
        return RuleCall(op, args, result).ask(static_cast<PyObject *>(function));
    } catch (const py::error_already_set &raised) {
        return report_raised(raised, &result->error);
    } catch (const std::exception &) {
        return tinfer_error_set(&result->error, TINFER_NO_RULE,
                                "an argument cannot be given to a rule in Python");
    }
}

void register_named(const std::string &op, const std::optional<std::string> &dtype,
                    const std::optional<std::string> &shape)
{
    register_rules(
        op, {dtype ? dtype->c_str() : nullptr, shape ? shape->c_str() : nullptr, nullptr, nullptr});
}

/* Pending calls may still point to the operator after it gets other rules, so this is never freed.
 */
void register_function(const std::string &op, const py::object &function)
{
    register_rules(op, {nullptr, nullptr, ask_function, function.ptr()});
    function.inc_ref();
}

} // namespace

void define_register(py::module_ &module)
{
    module.def("register_named", torch::wrap_pybind_function(register_named));
    module.def("register_function", torch::wrap_pybind_function(register_function));
}

} // namespace tinfer::python
