/* The extension, tinfer._torch. */
#include "torch/python/backend.hpp"
#include "torch/python/errors.hpp"
#include "torch/python/infer.hpp"
#include "torch/python/rules.hpp"

PYBIND11_MODULE(_torch, module)
{
    using namespace tinfer::python;

    module.add_object("TensorSpec", make_spec_type());
    define_errors(module);
    define_infer(module);
    define_register(module);
    define_backend(module);
}
