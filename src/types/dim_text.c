#include "types/dim_text.h"

#include "types/value.h"

bool read_dim(scanner *in, tinfer_dim *dim)
{
    if (scanner_accept(in, '?')) {
        *dim = TINFER_DIM_UNKNOWN;
        return true;
    }

    word name = scan_name(in);
    if (name.length) {
        in->at = name.bytes;
        return scanner_fail(in, TINFER_INVALID, "'%.*s' is not a known name or a number",
                            quoted_length(name), name.bytes);
    }
    if (!scan_integer(in, scanner_accept(in, '-'), dim))
        return false;
    return *dim >= TINFER_DIM_MIN || scanner_fail(in, TINFER_OVER_LIMIT, "a dim is below -2^62");
}

void write_dim(text *out, const symbol_table *symbols, tinfer_dim dim)
{
    (void)symbols;
    if (dim >= TINFER_DIM_MIN)
        text_integer(out, dim);
    else
        text_string(out, "?");
}

bool strides_go_unwritten(const symbol_table *symbols, const tinfer_tensor *tensor)
{
    (void)symbols;
    return has_default_strides(tensor);
}
