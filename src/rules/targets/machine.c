#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for sched_getaffinity */
#include "rules/targets/machine.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Instruction sets are only partly ordered, so each is the set of those that it includes. */
#define ISA(name) (1U << TINFER_ISA_##name)
enum {
    UP_TO_SSE41 = ISA(SSE41),
    UP_TO_AVX = UP_TO_SSE41 | ISA(AVX),
    UP_TO_AVX2 = UP_TO_AVX | ISA(AVX2),
    UP_TO_AVX2_VNNI = UP_TO_AVX2 | ISA(AVX2_VNNI),
    UP_TO_AVX2_VNNI_2 = UP_TO_AVX2_VNNI | ISA(AVX2_VNNI_2),
    UP_TO_AVX512 = UP_TO_AVX2 | ISA(AVX512),
    UP_TO_AVX512_VNNI = UP_TO_AVX512 | ISA(AVX512_VNNI),
    UP_TO_AVX512_BF16 = UP_TO_AVX512_VNNI | ISA(AVX512_BF16),
    UP_TO_AVX512_FP16 = UP_TO_AVX512_BF16 | ISA(AVX2_VNNI) | ISA(AVX512_FP16),
    UP_TO_AMX = UP_TO_AVX512_FP16 | ISA(AMX),
    UP_TO_AMX_FP16 = UP_TO_AMX | ISA(AMX_FP16)
};

static const struct {
    unsigned includes;
    char names[3][22]; /* ours, then oneDNN's */
} isas[] = {
    [TINFER_ISA_OTHER] = {0, {"other"}},
    [TINFER_ISA_SSE41] = {UP_TO_SSE41, {"sse41"}},
    [TINFER_ISA_AVX] = {UP_TO_AVX, {"avx"}},
    [TINFER_ISA_AVX2] = {UP_TO_AVX2, {"avx2"}},
    [TINFER_ISA_AVX2_VNNI] = {UP_TO_AVX2_VNNI, {"avx2_vnni"}},
    [TINFER_ISA_AVX2_VNNI_2] = {UP_TO_AVX2_VNNI_2, {"avx2_vnni_2"}},
    [TINFER_ISA_AVX512] = {UP_TO_AVX512, {"avx512", "avx512_core"}},
    [TINFER_ISA_AVX512_VNNI] = {UP_TO_AVX512_VNNI, {"avx512_vnni", "avx512_core_vnni"}},
    [TINFER_ISA_AVX512_BF16] = {UP_TO_AVX512_BF16, {"avx512_bf16", "avx512_core_bf16"}},
    [TINFER_ISA_AVX512_FP16] = {UP_TO_AVX512_FP16,
                                {"avx512_fp16", "avx512_core_fp16", "avx10_1_512"}},
    [TINFER_ISA_AMX] = {UP_TO_AMX, {"amx", "avx512_core_amx", "avx10_1_512_amx"}},
    [TINFER_ISA_AMX_FP16] = {UP_TO_AMX_FP16,
                             {"amx_fp16", "avx512_core_amx_fp16", "avx10_1_512_amx_fp16"}},
};
enum { ISA_COUNT = sizeof isas / sizeof *isas };

const char *isa_name(int isa)
{
    return (unsigned)isa < ISA_COUNT ? isas[isa].names[0] : NULL;
}

int isa_named(const char *name, size_t length)
{
    for (int isa = 0; length && isa < ISA_COUNT; isa++)
        for (size_t i = 0; i < sizeof isas->names / sizeof *isas->names; i++)
            if (strlen(isas[isa].names[i]) == length &&
                !strncasecmp(isas[isa].names[i], name, length))
                return isa;
    return -1;
}

#ifdef __x86_64__
typedef struct cpuid_leaf {
    unsigned a, b, c, d;
} cpuid_leaf;

/* A virtual machine takes some microseconds for each of these. */
static cpuid_leaf read_leaf(unsigned number, unsigned part)
{
    cpuid_leaf leaf = {0};

    __cpuid_count(number, part, leaf.a, leaf.b, leaf.c, leaf.d);
    return leaf;
}

static unsigned if_set(unsigned word, unsigned bits, unsigned isa)
{
    return (word & bits) == bits ? isa : 0;
}

/* Those whose instructions the processor has, and whose registers the system saves. */
static unsigned usable_isas(void)
{
    /* Not every compiler's cpuid.h names these. */
    const unsigned vnni_2 = 1U << 4 | 1U << 5, amx_fp16 = 1U << 21;
    const unsigned ymm_state = 0x6, zmm_state = 0xe6, tile_state = 0x60000;
    cpuid_leaf basic = read_leaf(1, 0), extended = {0}, further = {0};
    unsigned saved = 0, unused;

    /* A processor that can save registers has the leaves up to 13. */
    if (basic.c & bit_OSXSAVE) {
        __asm__("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
        extended = read_leaf(7, 0);
        further = read_leaf(7, 1);
    }
    return if_set(basic.c, bit_SSE4_1, ISA(SSE41)) |
           if_set(saved, ymm_state, if_set(basic.c, bit_AVX, ISA(AVX))) |
           if_set(extended.b, bit_AVX2, ISA(AVX2)) |
           if_set(further.a, bit_AVXVNNI, ISA(AVX2_VNNI)) |
           if_set(further.d, vnni_2, ISA(AVX2_VNNI_2)) |
           if_set(saved, zmm_state,
                  if_set(extended.b, bit_AVX512F | bit_AVX512BW | bit_AVX512VL | bit_AVX512DQ,
                         ISA(AVX512))) |
           if_set(extended.c, bit_AVX512VNNI, ISA(AVX512_VNNI)) |
           if_set(further.a, bit_AVX512BF16, ISA(AVX512_BF16)) |
           if_set(extended.d, 1U << 23, ISA(AVX512_FP16)) | if_set(saved, tile_state, ISA(AMX)) |
           if_set(further.a, amx_fp16, ISA(AMX_FP16));
}
#else
static unsigned usable_isas(void)
{
    return 0;
}
#endif

static int machine_isa(void)
{
    const char *limit = getenv("ONEDNN_MAX_CPU_ISA");
    unsigned usable = usable_isas();
    int highest, isa = ISA_COUNT - 1;

    limit = limit && *limit ? limit : getenv("DNNL_MAX_CPU_ISA");
    highest = limit ? isa_named(limit, strlen(limit)) : -1;
    if (highest > TINFER_ISA_OTHER)
        usable &= isas[highest].includes;
    while (isas[isa].includes & ~usable)
        isa--;
    return isa;
}

/* 0 unless the variable starts with a positive number. */
static int threads_in(const char *variable)
{
    const char *value = getenv(variable);
    long threads = value ? strtol(value, NULL, 10) : 0;

    return threads > 0 && threads <= INT_MAX ? (int)threads : 0;
}

/* How many of the `allowed` processors are threads of one core with the first of them. */
static int threads_of_first_core(const cpu_set_t *allowed)
{
    char path[80], list[80] = {0}, *at = list;
    int first = 0, count = 0, file;

    while (!CPU_ISSET(first, allowed))
        first++;
    snprintf(path, sizeof path, "/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
             first);
    file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 1;
    /* "0,16" or "0-1" */
    for (bool has_more = read(file, list, sizeof list - 1) > 0; has_more; has_more = *at++ == ',') {
        long low = strtol(at, &at, 10), high = *at == '-' ? strtol(at + 1, &at, 10) : low;

        for (; low <= high && low < CPU_SETSIZE; low++)
            count += CPU_ISSET(low, allowed) != 0;
    }
    close(file);
    return count ? count : 1;
}

static int cores_among(const cpu_set_t *processors)
{
    int per_core = threads_of_first_core(processors);

    return (CPU_COUNT(processors) + per_core - 1) / per_core;
}

static int all_cores(void)
{
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    cpu_set_t processors;

    CPU_ZERO(&processors);
    for (int i = 0; !i || (i < online && i < CPU_SETSIZE); i++)
        CPU_SET(i, &processors);
    return cores_among(&processors);
}

/* PyTorch takes MKL's number, and MKL asks for no more threads than the machine has cores. */
static int machine_threads(void)
{
    const char *is_capped = getenv("MKL_DYNAMIC");
    int wanted = threads_in("MKL_NUM_THREADS"), cores;
    cpu_set_t allowed;

    wanted = wanted ? wanted : threads_in("OMP_NUM_THREADS");
    if (wanted == 1 || (wanted && is_capped && !strcasecmp(is_capped, "false")))
        return wanted;
    if (!wanted && !sched_getaffinity(0, sizeof allowed, &allowed))
        return cores_among(&allowed);
    cores = all_cores();
    return wanted && wanted < cores ? wanted : cores;
}

int read_machine_setting(void *user, tinfer_setting setting, int otherwise)
{
    (void)user;
    if (setting == TINFER_SETTING_THREADS)
        return machine_threads();
    return setting == TINFER_SETTING_ISA ? machine_isa() : otherwise;
}
