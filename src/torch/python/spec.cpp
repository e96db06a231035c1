#include "torch/python/spec.hpp"

#include "torch/describe.hpp"

#include <pybind11/stl.h>
#include <torch/csrc/Device.h>
#include <torch/csrc/Dtype.h>
#include <torch/csrc/DynamicTypes.h>
#include <torch/csrc/Exceptions.h>

namespace tinfer::python
{
namespace
{

/* The sizes and then the strides follow it, as the object's items. */
struct Spec {
    PyVarObject head;
    tinfer_tensor tensor; /* with 0 for each dim that is symbolic */
    PyObject *symbolic;   /* null, or a tuple: the sizes, the strides, the offset and the bytes */
    const char *alias;
    bool is_argument;
};

PyTypeObject *spec_type;

const Spec &spec_of(PyObject *object)
{
    return *reinterpret_cast<const Spec *>(object);
}

/* Places count as in `symbolic`. */
tinfer_dim &dim_at(tinfer_tensor &tensor, tinfer_dim *dims, int place)
{
    int count = 2 * tensor.rank;

    return place < count ? dims[place] : place == count ? tensor.offset : tensor.storage_bytes;
}

DimRole role_at(const tinfer_tensor &tensor, int place)
{
    return place < tensor.rank ? DimRole::size : DimRole::layout;
}

py::object dim_object(const Spec &spec, int place, tinfer_dim number)
{
    return spec.symbolic
               ? py::reinterpret_borrow<py::object>(PyTuple_GET_ITEM(spec.symbolic, place))
               : py::int_(number);
}

py::tuple tuple_from(const Spec &spec, int first)
{
    py::tuple tuple(spec.tensor.rank);

    for (int i = 0; i < spec.tensor.rank; i++)
        tuple[i] = dim_object(spec, first + i, spec.tensor.sizes[first + i]);
    return tuple;
}

py::object size(const Spec &spec)
{
    return tuple_from(spec, 0);
}

py::object strides(const Spec &spec)
{
    return tuple_from(spec, spec.tensor.rank);
}

py::object storage_offset(const Spec &spec)
{
    return dim_object(spec, 2 * spec.tensor.rank, spec.tensor.offset);
}

py::object storage_size(const Spec &spec)
{
    return dim_object(spec, 2 * spec.tensor.rank + 1, spec.tensor.storage_bytes);
}

const tinfer_tensor *tensor_of(const Spec &spec, Dims &dims, Memory &memory)
{
    if (C10_LIKELY(!spec.symbolic))
        return &spec.tensor;

    auto *tensor = new (memory.take<tinfer_tensor>()) tinfer_tensor(spec.tensor);
    auto *items = memory.take<tinfer_dim>(2 * static_cast<size_t>(tensor->rank));

    tensor->sizes = items;
    tensor->strides = items + tensor->rank;
    for (int i = 0; i < PyTuple_GET_SIZE(spec.symbolic); i++)
        dim_at(*tensor, items, i) =
            dims.read(PyTuple_GET_ITEM(spec.symbolic, i), role_at(*tensor, i));
    return tensor;
}

py::object dtype(const Spec &spec)
{
    return dtype_object(spec.tensor.dtype);
}

py::object device(const Spec &spec)
{
    return owned(THPDevice_New(device_of(spec.tensor.device)));
}

py::object alias(const Spec &spec)
{
    return py::cast(spec.alias);
}

py::object is_argument(const Spec &spec)
{
    return py::bool_(spec.is_argument);
}

template <int flag> py::object has_flag(const Spec &spec)
{
    return py::bool_(spec.tensor.flags & flag);
}

/* _make_wrapper_subclass takes the conjugate and negative flags as dispatch keys alone. */
constexpr char flags_keyword[] = "_extra_dispatch_keys";
constexpr c10::DispatchKeySet conjugate_key(c10::DispatchKey::Conjugate),
    negative_key(c10::DispatchKey::Negative);

c10::DispatchKeySet flag_keys(const Spec &spec)
{
    return (spec.tensor.flags & TINFER_TENSOR_CONJUGATE ? conjugate_key : c10::DispatchKeySet()) |
           (spec.tensor.flags & TINFER_TENSOR_NEGATIVE ? negative_key : c10::DispatchKeySet());
}

py::object extra_dispatch_keys(const Spec &spec)
{
    return py::module_::import("torch._C")
        .attr("DispatchKeySet")
        .attr("from_raw_repr")(flag_keys(spec).raw_repr());
}

/* The constructor's keywords. The first few are also those of _make_wrapper_subclass. */
const char *keywords[] = {"size",          "dtype",        "strides", "storage_offset",
                          "device",        "storage_size", "is_conj", "is_neg",
                          "requires_grad", flags_keyword,  nullptr};
constexpr size_t wrapper_keyword_count = 6;

py::object keys(const Spec &spec)
{
    std::vector<std::string> names(keywords, keywords + wrapper_keyword_count);

    if (!flag_keys(spec).empty())
        names.emplace_back(flags_keyword);
    return py::tuple(py::cast(names));
}

py::object reduced(const Spec &spec)
{
    return py::make_tuple(py::handle(reinterpret_cast<PyObject *>(spec_type)),
                          py::make_tuple(size(spec), dtype(spec), strides(spec),
                                         storage_offset(spec), device(spec), storage_size(spec),
                                         has_flag<TINFER_TENSOR_CONJUGATE>(spec),
                                         has_flag<TINFER_TENSOR_NEGATIVE>(spec),
                                         has_flag<TINFER_TENSOR_REQUIRES_GRAD>(spec)));
}

py::object text(const Spec &spec)
{
    Dims dims = Dims::without_bounds();
    Memory memory;
    tinfer_tensor geometry = *tensor_of(spec, dims, memory);

    geometry.device = {};
    return py::str(formatted(tinfer_value_format, dims.context(), tinfer_tensor_value(&geometry)) +
                   (spec.alias ? std::string("@") + spec.alias : ""));
}

/* Fits a getter, a method without arguments and a unary slot. */
template <py::object (*read)(const Spec &), class... Unused>
PyObject *reader(PyObject *self, Unused...)
{
    HANDLE_TH_ERRORS
    return read(spec_of(self)).release().ptr();
    END_HANDLE_TH_ERRORS
}

PyObject *item(PyObject *self, PyObject *key)
{
    HANDLE_TH_ERRORS
    if (keys(spec_of(self)).contains(py::handle(key)))
        return PyObject_GetAttr(self, key);
    PyErr_SetObject(PyExc_KeyError, key);
    return nullptr;
    END_HANDLE_TH_ERRORS
}

/* In normal form. Comparing SymInts themselves would make guards. */
std::string symbolic_text(const Spec &spec)
{
    if (!spec.symbolic)
        return "";

    Dims dims = Dims::without_bounds();
    Memory memory;
    const tinfer_tensor *tensor = tensor_of(spec, dims, memory);

    return formatted(tinfer_value_format, dims.context(), tinfer_tensor_value(tensor)) + " in " +
           formatted(tinfer_dim_format, dims.context(), tensor->storage_bytes);
}

PyObject *compare(PyObject *self, PyObject *other, int comparison)
{
    HANDLE_TH_ERRORS
    if (Py_TYPE(other) != spec_type || (comparison != Py_EQ && comparison != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;

    const Spec &left = spec_of(self), &right = spec_of(other);
    bool are_equal =
        tinfer_value_equal(tinfer_tensor_value(&left.tensor), tinfer_tensor_value(&right.tensor)) &&
        symbolic_text(left) == symbolic_text(right);

    return PyBool_FromLong(are_equal == (comparison == Py_EQ));
    END_HANDLE_TH_ERRORS
}

Py_hash_t hash(PyObject *self)
{
    return static_cast<Py_hash_t>(tinfer_value_hash(tinfer_tensor_value(&spec_of(self).tensor)) >>
                                  1);
}

void release(PyObject *self)
{
    Py_XDECREF(spec_of(self).symbolic);
    spec_type->tp_free(self);
    Py_DECREF(spec_type);
}

std::vector<tinfer_dim> dims_argument(py::handle given, Dims &dims, DimRole role)
{
    std::vector<tinfer_dim> read;

    TORCH_CHECK_TYPE(!PyUnicode_Check(given.ptr()), "sizes and strides must be lists, not a str");
    for (py::handle dim : given)
        read.push_back(dims.read(dim, role));
    return read;
}

/* The engine checks the descriptor and fills in what was left out, on the way to an alias of it. */
py::object completed_spec(const tinfer_tensor &given, Dims &dims)
{
    static const tinfer_op *const op = tinfer_op_find(nullptr, "aten", "alias", nullptr, 0);
    Memory memory;
    tinfer_result result;

    if (dims.infer(memory, nullptr, op, tinfer_tensor_value(&given), result) != TINFER_OK) {
        result.error.op = nullptr;
        C10_THROW_ERROR(ValueError, message_of(result.error));
    }
    result.outputs->tensor.flags = given.flags;
    return new_spec(result.outputs->tensor, dims);
}

PyObject *construct(PyTypeObject *, PyObject *args, PyObject *kwargs)
{
    HANDLE_TH_ERRORS
    PyObject *sizes = nullptr, *type = Py_None, *steps = Py_None, *place = Py_None,
             *extra_keys = Py_None, *offset = nullptr, *bytes = nullptr;
    int is_conj = 0, is_neg = 0, requires_grad = 0;

    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "O|OOOOOppp$O:TensorSpec", const_cast<char **>(keywords), &sizes, &type,
            &steps, &offset, &place, &bytes, &is_conj, &is_neg, &requires_grad, &extra_keys))
        return nullptr;
    if (extra_keys != Py_None) {
        auto extra = c10::DispatchKeySet(
            c10::DispatchKeySet::RAW, py::handle(extra_keys).attr("raw_repr")().cast<uint64_t>());

        is_conj |= extra.has_all(conjugate_key);
        is_neg |= extra.has_all(negative_key);
    }
    TORCH_CHECK_TYPE(type == Py_None || THPDtype_Check(type), "dtype must be a torch.dtype");

    Dims dims = Dims::without_bounds();
    std::vector<tinfer_dim> size_list = dims_argument(sizes, dims, DimRole::size), stride_list;

    if (steps != Py_None) {
        stride_list = dims_argument(steps, dims, DimRole::layout);
        TORCH_CHECK_VALUE(stride_list.size() == size_list.size(), "there are ", size_list.size(),
                          " sizes and ", stride_list.size(), " strides");
    }

    tinfer_tensor given = {};

    given.dtype = dtype_of(type == Py_None ? c10::get_default_dtype_as_scalartype()
                                           : reinterpret_cast<THPDtype *>(type)->scalar_type);
    given.flags = (is_conj ? TINFER_TENSOR_CONJUGATE : 0) | (is_neg ? TINFER_TENSOR_NEGATIVE : 0) |
                  (requires_grad ? TINFER_TENSOR_REQUIRES_GRAD : 0);
    given.device = place == Py_None ? tinfer_device{} : device_argument(place);
    given.rank = static_cast<int32_t>(size_list.size());
    given.sizes = size_list.data();
    given.strides = stride_list.empty() ? nullptr : stride_list.data();
    given.offset = offset ? dims.read(offset, DimRole::layout) : 0;
    given.storage_bytes = bytes ? dims.read(bytes, DimRole::layout) : 0;
    return completed_spec(given, dims).release().ptr();
    END_HANDLE_TH_ERRORS
}

/* As objects, the dims outlast the context of this call. */
void keep_symbols(Spec &spec, tinfer_dim *items, Dims &dims)
{
    py::tuple objects(2 * spec.tensor.rank + 2);

    for (int i = 0; i < 2 * spec.tensor.rank + 2; i++) {
        tinfer_dim &dim = dim_at(spec.tensor, items, i);

        objects[i] = dims.object_of(dim, role_at(spec.tensor, i));
        dim = std::max<tinfer_dim>(dim, 0);
    }
    spec.symbolic = objects.release().ptr();
}

template <py::object (*read)(const Spec &)> PyGetSetDef attribute(const char *name)
{
    return {name, reader<read, void *>, nullptr, nullptr, nullptr};
}

template <class Function> PyType_Slot slot(int number, Function *function)
{
    return {number, reinterpret_cast<void *>(function)};
}

} // namespace

py::object make_spec_type()
{
    static PyGetSetDef attributes[] = {
        attribute<size>("size"),
        attribute<size>("shape"),
        attribute<strides>("strides"),
        attribute<storage_offset>("storage_offset"),
        attribute<storage_size>("storage_size"),
        attribute<dtype>("dtype"),
        attribute<device>("device"),
        attribute<alias>("alias"),
        attribute<is_argument>("is_argument"),
        attribute<has_flag<TINFER_TENSOR_CONJUGATE>>("is_conj"),
        attribute<has_flag<TINFER_TENSOR_NEGATIVE>>("is_neg"),
        attribute<has_flag<TINFER_TENSOR_REQUIRES_GRAD>>("requires_grad"),
        attribute<extra_dispatch_keys>(flags_keyword),
        {}};
    static PyMethodDef methods[] = {
        {"keys", reader<keys, PyObject *>, METH_NOARGS, nullptr},
        {"__reduce__", reader<reduced, PyObject *>, METH_NOARGS, nullptr},
        {}};
    static char documentation[] =
        "A tensor without contents. `**spec` gives the keywords of _make_wrapper_subclass.";
    PyType_Slot slots[] = {slot(Py_tp_new, construct),
                           slot(
                               Py_tp_repr, +[](PyObject *self) { return reader<text>(self); }),
                           slot(Py_tp_richcompare, compare),
                           slot(Py_tp_hash, hash),
                           slot(Py_tp_dealloc, release),
                           slot(Py_mp_subscript, item),
                           slot(Py_tp_getset, attributes),
                           slot(Py_tp_methods, methods),
                           slot(Py_tp_doc, documentation),
                           {}};
    PyType_Spec definition = {"tinfer.TensorSpec", sizeof(Spec), sizeof(tinfer_dim),
                              Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE, slots};
    py::object type = owned(PyType_FromSpec(&definition));

    spec_type = reinterpret_cast<PyTypeObject *>(type.inc_ref().ptr());
    return type;
}

py::object new_spec(const tinfer_tensor &given, Dims &dims)
{
    TORCH_CHECK_NOT_IMPLEMENTED(given.rank == 0 || (given.rank > 0 && given.strides),
                                "the strides of a tensor are not known");

    py::object made = owned(PyType_GenericAlloc(spec_type, 2 * given.rank));
    Spec &spec = *reinterpret_cast<Spec *>(made.ptr());
    auto *items = reinterpret_cast<tinfer_dim *>(&spec + 1);

    std::copy_n(given.sizes, given.rank, items);
    std::copy_n(given.strides, given.rank, items + given.rank);
    spec.tensor = given;
    spec.tensor.flags &= ~TINFER_TENSOR_WRAPPED_NUMBER;
    spec.tensor.sizes = items;
    spec.tensor.strides = items + given.rank;
    spec.tensor.storage = spec.tensor.contents = nullptr;
    if (C10_UNLIKELY(given.offset < 0 || given.storage_bytes < 0 ||
                     std::any_of(items, items + 2 * given.rank, [](auto dim) { return dim < 0; })))
        keep_symbols(spec, items, dims);
    return made;
}

/* Autograd decides later whether a result needs a gradient. */
py::object new_spec(const tinfer_op *op, const tinfer_output &output, Dims &dims)
{
    py::object made = new_spec(output.tensor, dims);
    Spec &spec = *reinterpret_cast<Spec *>(made.ptr());

    spec.tensor.flags &= ~TINFER_TENSOR_REQUIRES_GRAD;
    if (output.kind != TINFER_OUTPUT_FRESH)
        spec.alias = tinfer_op_argument(op, output.argument).name;
    spec.is_argument = output.kind == TINFER_OUTPUT_ARGUMENT;
    return made;
}

const tinfer_tensor *spec_tensor(py::handle object, Dims &dims, Memory &memory)
{
    return Py_TYPE(object.ptr()) == spec_type ? tensor_of(spec_of(object.ptr()), dims, memory)
                                              : nullptr;
}

py::object dtype_object(tinfer_dtype dtype)
{
    return py::reinterpret_borrow<py::object>(
        reinterpret_cast<PyObject *>(torch::getTHPDtype(scalar_type_of(dtype))));
}

tinfer_device device_argument(py::handle object)
{
    if (THPDevice_Check(object.ptr()))
        return device_of(reinterpret_cast<THPDevice *>(object.ptr())->device);
    TORCH_CHECK_TYPE(PyUnicode_Check(object.ptr()), "a device must be a torch.device or its name");
    return device_of(c10::Device(object.cast<std::string>()));
}

} // namespace tinfer::python
