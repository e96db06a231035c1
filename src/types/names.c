#include "types/names.h"

typedef char spelling[18];

static const spelling devices[] = {"cpu", "cuda", "mkldnn",       "opengl", "opencl", "ideep",
                                   "hip", "fpga", "maia",         "xla",    "vulkan", "metal",
                                   "xpu", "mps",  "meta",         "hpu",    "ve",     "lazy",
                                   "ipu", "mtia", "privateuseone"};
static const spelling layouts[] = {"strided",    "sparse_coo", "sparse_csr", "_mkldnn",
                                   "sparse_csc", "sparse_bsr", "sparse_bsc", "jagged"};
static const spelling memory_formats[] = {"contiguous_format", "preserve_format", "channels_last",
                                          "channels_last_3d"};

#define NAME_IN(names, number)                                                                     \
    ((uint64_t)(number) < sizeof(names) / sizeof(spelling) ? (names)[number] : NULL)

const char *enumerator_name(tinfer_tag tag, int64_t number)
{
    if (tag == TINFER_DEVICE)
        return NAME_IN(devices, number);
    return tag == TINFER_LAYOUT ? NAME_IN(layouts, number) : NAME_IN(memory_formats, number);
}

int enumerator_number(tinfer_tag tag, word name)
{
    for (int number = 0; enumerator_name(tag, number); number++)
        if (word_is(name, enumerator_name(tag, number)))
            return number;
    return -1;
}
