/* The extension, tinfer._torch. */
#include "torch/python/backend.hpp"
#include "torch/python/context.hpp"
#include "torch/python/errors.hpp"
#include "torch/python/meta.hpp"
#include "torch/python/rules.hpp"
#include "torch/python/shape_env.hpp"

PYBIND11_MODULE(_torch, module)
{
    using namespace tinfer::python;

    module.add_object("TensorSpec", make_spec_type());
    define_errors(module);
    define_contexts(module);
    serve_shape_envs();
    define_register(module);
    define_backend(module);
    define_meta(module);
}
