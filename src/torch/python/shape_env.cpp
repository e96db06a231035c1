/* SymPy is slow, so each expression is translated once, by tinfer.shape_env, and found here after
 * that by its address. */
#include "torch/python/shape_env.hpp"

#include "torch/describe.hpp"
#include "torch/python/dims.hpp"

#include <pybind11/stl.h>
#include <torch/csrc/utils/python_symnode.h>

namespace tinfer::python
{
namespace
{

/* The names of attributes, which are never released. */
struct Names {
    py::handle shape_env = interned("shape_env"), expression = interned("_expr"),
               guards = interned("guards"), replacements = interned("replacements"),
               version = interned("_version_counter");

    static py::handle interned(const char *name)
    {
        return owned(PyUnicode_InternFromString(name)).release();
    }
};

const Names &names()
{
    static const Names made;

    return made;
}

/* It changes with all that a ShapeEnv learns. */
using Knowledge = std::array<size_t, 3>;

Knowledge knowledge_of(py::handle env)
{
    return {py::len(env.attr(names().guards)), py::len(env.attr(names().replacements)),
            env.attr(names().version).cast<size_t>()};
}

/* What is known of one ShapeEnv, until that learns more. It does not keep the ShapeEnv alive. */
struct Mirror {
    struct Read {
        py::object expression;
        std::optional<tinfer_dim> dim;
    };
    struct Written {
        py::object expression, hint;
    };

    py::weakref env;
    Knowledge knowledge;
    py::object translator, node_class;
    std::shared_ptr<tinfer_context> context = symbols_context();
    std::unordered_map<PyObject *, Read> read;
    std::unordered_map<tinfer_dim, Written> written;
    bool is_spent = false;

    Mirror(py::handle env, Knowledge knowledge) : env(env), knowledge(knowledge)
    {
        py::module_ module = py::module_::import("tinfer.shape_env");

        translator = module.attr("Translator")();
        node_class = module.attr("SymNode");
    }

    bool shows(py::handle other, Knowledge present) const
    {
        constexpr size_t most_read = 1 << 14;

        return !is_spent && knowledge == present && read.size() < most_read && env().is(other);
    }
};

/* That of the last call, under the GIL. A call takes it for itself, so that one that runs
 * meanwhile, on any thread, makes another. */
Mirror *idle_mirror;

/* The SymNode of Python behind a node, or null. */
py::handle python_node(c10::SymNodeImpl &node)
{
    auto *wrapper = dynamic_cast<torch::impl::PythonSymNodeImpl *>(&node);

    return wrapper ? wrapper->getPyObj() : py::handle();
}

py::object env_of(py::handle node)
{
    return node ? py::getattr(node, names().shape_env, py::none()) : py::none();
}

class ShapeEnvSizes final : public SymbolicSizes
{
public:
    explicit ShapeEnvSizes(py::object env)
        : env_(std::move(env)), mirror_(std::exchange(idle_mirror, nullptr))
    {
        Knowledge present = knowledge_of(env_);

        if (!mirror_ || !mirror_->shows(env_, present))
            mirror_ = std::make_unique<Mirror>(env_, present);
    }

    ~ShapeEnvSizes() override
    {
        const PyGILState_STATE gil = PyGILState_Ensure();

        delete std::exchange(idle_mirror, mirror_.release());
        env_ = {};
        PyGILState_Release(gil);
    }

    tinfer_context *context() override
    {
        return mirror_->context.get();
    }

    std::optional<tinfer_dim> dim_of(c10::SymNodeImpl &node) override
    {
        const py::gil_scoped_acquire gil;
        py::handle given = python_node(node);

        if (!env_of(given).is(env_))
            return std::nullopt;

        py::object expression = given.attr(names().expression);
        auto found = mirror_->read.find(expression.ptr());

        if (found == mirror_->read.end())
            found =
                mirror_->read.emplace(expression.ptr(), Mirror::Read{expression, translate(given)})
                    .first;
        return found->second.dim;
    }

    bool commit(size_t first) override
    {
        const py::gil_scoped_acquire gil;
        size_t count = tinfer_assumption_count(context());
        bool lasts = !mirror_->is_spent;
        py::list told;

        for (size_t i = first; i < count; i++)
            if (tinfer_assumption_reason(context(), i) == TINFER_REASON_GUESS)
                return false;
        /* Should the ShapeEnv raise, it has only a part of them. */
        mirror_->is_spent = true;
        for (size_t i = first; i < count; i++) {
            tinfer_assumption made = tinfer_assumption_get(context(), i);
            tinfer_reason reason = tinfer_assumption_reason(context(), i);

            if (reason == TINFER_REASON_BOUND)
                add_unbacked(made.right);
            else
                told.append(py::make_tuple(text_of(made.left), static_cast<int>(made.relation),
                                           text_of(made.right), reason == TINFER_REASON_REQUIRED));
            lasts &= reason != TINFER_REASON_BOUND;
        }
        if (!mirror_->translator.attr("assume")(env_, told).cast<bool>())
            return false;
        mirror_->is_spent = !lasts || !mirror_->translator.attr("keeps_guards")(env_).cast<bool>();
        return true;
    }

    c10::SymInt new_symint(tinfer_dim dim) override
    {
        const py::gil_scoped_acquire gil;
        auto found = mirror_->written.find(dim);

        if (found == mirror_->written.end()) {
            int64_t hint = 0;
            py::tuple made = mirror_->translator.attr("size")(
                text_of(dim),
                tinfer_dim_hint(context(), dim, &hint) ? std::optional(hint) : std::nullopt);

            found = mirror_->written.emplace(dim, Mirror::Written{made[0], made[1]}).first;
        }
        return c10::SymInt(
            c10::SymNode(c10::make_intrusive<torch::impl::PythonSymNodeImpl>(mirror_->node_class(
                found->second.expression, env_,
                py::handle(reinterpret_cast<PyObject *>(&PyLong_Type)), found->second.hint))));
    }

private:
    std::string text_of(tinfer_dim dim)
    {
        return formatted(tinfer_dim_format, context(), dim);
    }

    std::optional<tinfer_dim> translate(py::handle node)
    {
        using Symbol = std::tuple<std::string, int64_t, int64_t, std::optional<int64_t>>;
        using Translation = std::pair<std::string, std::vector<Symbol>>;
        auto translation =
            mirror_->translator.attr("read")(node).cast<std::optional<Translation>>();
        tinfer_dim dim = 0;

        if (!translation)
            return std::nullopt;
        for (const auto &[name, least, most, hint] : translation->second) {
            if (tinfer_dim_symbol(context(), name.c_str(), least, most, &dim, nullptr) ||
                (hint && tinfer_dim_set_hint(context(), dim, *hint, nullptr))) {
                mirror_->is_spent = true;
                return std::nullopt;
            }
        }

        const std::string &text = translation->first;

        if (tinfer_dim_parse(context(), text.data(), text.size(), &dim, nullptr) ||
            dim == TINFER_DIM_UNKNOWN)
            return std::nullopt;
        return dim;
    }

    /* A fresh symbol stands on the right of its lower bound. */
    void add_unbacked(tinfer_dim dim)
    {
        const char *name = tinfer_dim_name(context(), dim);
        auto [least, most] = bounds_of(context(), dim);

        if (name)
            mirror_->translator.attr("add_unbacked")(env_, name, least, most);
    }

    py::object env_;
    std::unique_ptr<Mirror> mirror_;
};

std::unique_ptr<SymbolicSizes> open_shape_env(c10::SymNodeImpl &node)
{
    const py::gil_scoped_acquire gil;
    py::object env = env_of(python_node(node));

    return env.is_none() ? nullptr : std::make_unique<ShapeEnvSizes>(std::move(env));
}

} // namespace

void serve_shape_envs()
{
    SymbolicSizes::set_opener(open_shape_env);
}

} // namespace tinfer::python
