/* A target is all that an answer depends on beside the arguments: a device, a release of PyTorch,
 * and the settings by which PyTorch picks a kernel. It is spelled
 *
 *   DEVICE[-RELEASE][,SETTING=VALUE...]       as in "cpu" and "cpu-2.12,threads=4,isa=avx2"
 *
 * The device "auto" lets each call's tensors choose. What is left out is the default release, on
 * this machine, with PyTorch's default settings. tinfer_context_create takes a target. */
#ifndef TINFER_TARGET_H
#define TINFER_TARGET_H

#include <tinfer/status.h>

/* Each is spelled as its name in lower case. A switch is "on" (1) or "off" (0). */
typedef enum tinfer_setting {
    TINFER_SETTING_THREADS = 0,   /* torch.get_num_threads() */
    TINFER_SETTING_ISA = 1,       /* a tinfer_isa */
    TINFER_SETTING_ONEDNN = 2,    /* the switch torch.backends.mkldnn.enabled */
    TINFER_SETTING_NNPACK = 3,    /* the switch of torch.backends.nnpack */
    TINFER_SETTING_ATTENTION = 4, /* a set of TINFER_ATTENTION_ bits: "math+flash", "none" */
    TINFER_SETTING_GRAD = 5       /* the switch torch.is_grad_enabled() */
} tinfer_setting;

/* The best instruction set that oneDNN may use, in oneDNN's own order. */
typedef enum tinfer_isa {
    TINFER_ISA_OTHER = 0, /* no x86-64 processor */
    TINFER_ISA_SSE41 = 1,
    TINFER_ISA_AVX = 2,
    TINFER_ISA_AVX2 = 3,
    TINFER_ISA_AVX2_VNNI = 4,
    TINFER_ISA_AVX2_VNNI_2 = 5,
    TINFER_ISA_AVX512 = 6,
    TINFER_ISA_AVX512_VNNI = 7,
    TINFER_ISA_AVX512_BF16 = 8,
    TINFER_ISA_AVX512_FP16 = 9,
    TINFER_ISA_AMX = 10,
    TINFER_ISA_AMX_FP16 = 11
} tinfer_isa;

/* The kernels that scaled_dot_product_attention may pick: a bit for each at::SDPBackend. */
enum {
    TINFER_ATTENTION_MATH = 1,
    TINFER_ATTENTION_FLASH = 2,
    TINFER_ATTENTION_EFFICIENT = 4,
    TINFER_ATTENTION_CUDNN = 8,
    TINFER_ATTENTION_OVERRIDEABLE = 16
};

/* Gives a setting's value as it is now, or `otherwise` for one that it does not follow. It runs on
 * the thread of a call, and only when that call's answer may depend on the setting. */
typedef int tinfer_setting_reader(void *user, tinfer_setting setting, int otherwise);

/* Makes the settings that the context's target left out follow `reader`, as a host's do when it
 * has libtorch in its process. A null `reader` ends this. */
TINFER_API void tinfer_context_follow_settings(tinfer_context *context,
                                               tinfer_setting_reader *reader, void *user);

/* The value that a call would see now; 0 for an unknown setting. */
TINFER_API int tinfer_context_setting(const tinfer_context *context, tinfer_setting setting);

/* The context's target, with its release, threads and isa, and the other settings that differ from
 * PyTorch's defaults: "cpu-2.13,threads=4,isa=avx2,onednn=off". */
TINFER_API size_t tinfer_target_format(const tinfer_context *context, char *buffer,
                                       size_t capacity);

/* For a release that has no table of its own: a sentence that says which rows stand in, and how to
 * probe it. Show it once. For any other release the text is empty. */
TINFER_API size_t tinfer_target_caveat_format(const tinfer_context *context, char *buffer,
                                              size_t capacity);

/* Lists the targets that have tables, as static strings: "cpu-2.10". Null past the last. */
TINFER_API const char *tinfer_known_target(size_t index);

#endif
