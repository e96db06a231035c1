/* The peers that are plain C++ functions, called with arguments that were unboxed beforehand. */
#ifndef TINFER_TORCH_PEERS_UNBOXED_HPP
#define TINFER_TORCH_PEERS_UNBOXED_HPP

#include <ATen/core/boxing/KernelFunction.h>
#include <ATen/core/operator_name.h>
#include <functional>

struct Described {
    c10::ScalarType dtype;
    std::vector<int64_t> sizes;

    bool operator==(const Described &) const = default;
};

/* One call, ready to be made. `repeat` is empty where the peer has no function for it. */
struct Prepared {
    std::function<void(long repeats)> repeat;
    std::function<std::vector<Described>()> answer;
};

Prepared prepare_direct_meta(const c10::OperatorName &name, c10::Stack stack);
Prepared prepare_lazy_shape(const c10::OperatorName &name, c10::Stack stack);

#endif
