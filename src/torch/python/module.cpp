/* The extension, tinfer._torch. */
#include "torch/python/backend.hpp"
#include "torch/python/errors.hpp"
#include "torch/python/infer.hpp"

namespace tinfer::python
{
namespace
{

py::handle define_error(py::module_ &module, const std::string &name, const char *meaning)
{
    py::object type = owned(PyErr_NewExceptionWithDoc(("tinfer." + name).c_str(), meaning,
                                                      PyExc_RuntimeError, nullptr));

    module.add_object(name.c_str(), type);
    return type.release();
}

} // namespace
} // namespace tinfer::python

PYBIND11_MODULE(_torch, module)
{
    using namespace tinfer::python;

    module.add_object("TensorSpec", make_spec_type());
    invalid_call_error =
        define_error(module, "InvalidCallError", "PyTorch would reject the call on the CPU.");
    unknown_result_error = define_error(module, "UnknownResultError",
                                        "Only running the call would tell what it returns.");
    define_infer(module);
    define_backend(module);
}
