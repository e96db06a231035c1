#include "rules/kit/row.h"

const char *tinfer_version(void)
{
    return TINFER_VERSION;
}

const char *tinfer_torch_version(void)
{
    return aten_torch_version;
}
