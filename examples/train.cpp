/* Trains a small convolutional net on the CPU and on the delayed device, without Python. */
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/dropout.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <c10/core/GradMode.h>
#include <cinttypes>
#include <cstdio>
#include <tinfer/torch.h>

/* The net learns whether an image is bright or dark. */
static void train(c10::Device device)
{
    at::Generator generator = at::detail::getDefaultCPUGenerator();

    generator.set_current_seed(0);

    at::Tensor filters = at::randn({4, 1, 3, 3}, device).mul_(0.3).requires_grad_();
    at::Tensor weights = at::randn({2, 36}, device).mul_(0.1).requires_grad_();

    std::printf("%s:", device.str().c_str());
    for (int step = 0; step <= 30; step++) {
        at::Tensor labels = at::randint(2, {16}, at::TensorOptions(device).dtype(at::kLong));
        at::Tensor images =
            at::randn({16, 1, 8, 8}, device).add(labels.view({16, 1, 1, 1}), 2).sub(1);
        at::Tensor maps = at::max_pool2d(at::conv2d(images, filters).relu(), 2);
        at::Tensor scores = at::linear(at::dropout(maps.flatten(1), 0.1, true), weights);
        at::Tensor loss = at::cross_entropy_loss(scores, labels);

        loss.backward();

        const c10::NoGradGuard updating;

        for (const at::Tensor &parameter : {filters, weights}) {
            parameter.sub_(parameter.grad(), 0.1);
            parameter.mutable_grad().reset();
        }
        /* On the device, only this runs kernels. */
        if (step % 10 == 0)
            std::printf(" %.4f", loss.item<double>());
    }
    std::printf("\n");
}

int main()
{
    tinfer_error error;

    if (tinfer_delayed_register(&error) != TINFER_OK) {
        char message[256];

        tinfer_error_format(nullptr, &error, message, sizeof message);
        std::fprintf(stderr, "%s\n", message);
        return 1;
    }
    train(c10::Device("cpu"));
    train(c10::Device("delayed"));
    std::printf("rule %" PRIu64 ", fallback %" PRIu64 ", eager %" PRIu64 "\n",
                tinfer_delayed_count(TINFER_DELAYED_RULE),
                tinfer_delayed_count(TINFER_DELAYED_FALLBACK),
                tinfer_delayed_count(TINFER_DELAYED_EAGER));
}
