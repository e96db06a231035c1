#include "notation/op_name.h"

#include <stdio.h>
#include <tinfer/onnx_ops.h>

#include "infer/custom.h"
#include "infer/lookup.h"
#include "rules/onnx/registry.h"
#include "types/limits.h"

enum { MAX_PARTS = 8 };

/* The parts of a dotted name, each with a terminator. */
typedef struct name_parts {
    char bytes[MAX_NAME_BYTES + MAX_PARTS];
    char *part[MAX_PARTS];
    size_t used; /* of the bytes */
    int count;
    int after_domain; /* the part after the `::`, or 0 */
} name_parts;

static bool add_parts(scanner *in, name_parts *parts)
{
    for (;;) {
        word name = scan_name(in);
        if (!name.length)
            return scanner_expected(in, "an operator's name");
        if (parts->count == MAX_PARTS ||
            parts->used - (size_t)parts->count + name.length > MAX_NAME_BYTES)
            return scanner_fail(in, TINFER_OVER_LIMIT,
                                "the name is over the limit of %d bytes or %d parts",
                                MAX_NAME_BYTES, MAX_PARTS);
        parts->part[parts->count++] = memcpy(parts->bytes + parts->used, name.bytes, name.length);
        parts->used += name.length;
        parts->bytes[parts->used++] = '\0';
        if (!parts->after_domain && scanner_accept_text(in, "::"))
            parts->after_domain = parts->count;
        else if (!scanner_accept(in, '.'))
            return true;
    }
}

static bool add_quoted_parts(scanner *in, name_parts *parts)
{
    scan_name(in);
    return scanner_require(in, '=') && scanner_require(in, '\'') && add_parts(in, parts) &&
           scanner_require(in, '\'');
}

/* Also reads what repr gives: <OpOverload(op='aten.add', overload='Tensor')>. */
static bool read_parts(scanner *in, name_parts *parts)
{
    parts->used = 0;
    parts->count = parts->after_domain = 0;
    if (!scanner_accept(in, '<'))
        return add_parts(in, parts);
    scan_name(in);
    return scanner_require(in, '(') && add_quoted_parts(in, parts) &&
           (!scanner_accept(in, ',') || add_quoted_parts(in, parts)) && scanner_require(in, ')') &&
           scanner_require(in, '>');
}

static bool same_name(const char *left, const char *right)
{
    return is_word(left, strlen(left), right);
}

static bool has_name(const tinfer_op *op, const char *domain, const char *name)
{
    return strcmp(op_string(op, op->name), name) == 0 &&
           strcmp(op_string(op, op->domain), domain) == 0;
}

/* The first custom operator of this name after `op`, which is custom or null. */
static const tinfer_op *next_custom(const tinfer_context *context, const tinfer_op *op,
                                    const char *domain, const char *name)
{
    do
        op = custom_op_next(context, op);
    while (op && !has_name(op, domain, name));
    return op;
}

static const tinfer_op *first_overload(const tinfer_context *context, const char *domain,
                                       const char *name)
{
    const tinfer_op *first = strcmp(domain, "aten") ? NULL : first_aten_overload(context, name);

    first = first ? first : tinfer_op_find(context, domain, name, NULL, 0);
    return first ? first : next_custom(context, NULL, domain, name);
}

const tinfer_op *next_overload(const tinfer_context *context, const tinfer_op *op)
{
    const char *domain = op_string(op, op->domain), *name = op_string(op, op->name);

    if (op->flags & OP_CUSTOM)
        return next_custom(context, op, domain, name);
    op = tinfer_op_next(context, op);
    return op && has_name(op, domain, name) ? op : next_custom(context, NULL, domain, name);
}

/* One way to take a name apart. A null `overload` leaves the choice to the arguments. */
typedef struct reading {
    const char *domain, *name, *overload;
} reading;

static const tinfer_op *find_as_typed(const tinfer_context *context, reading wanted)
{
    return wanted.overload ? tinfer_op_find(context, wanted.domain, wanted.name, wanted.overload, 0)
                           : first_overload(context, wanted.domain, wanted.name);
}

static const tinfer_op *find_in_any_case(const tinfer_context *context, reading wanted)
{
    const tinfer_op *op = NULL;

    while ((op = tinfer_op_next(context, op)))
        if (same_name(wanted.name, tinfer_op_name(op)) &&
            same_name(wanted.domain, tinfer_op_domain(op)) &&
            (!wanted.overload || same_name(wanted.overload, tinfer_op_overload(op))))
            break;
    return op;
}

/* Gives how many there are: `a.b` is an overload of aten::a, or an operator of the domain a. */
static int list_readings(name_parts *parts, reading readings[2])
{
    char **part = parts->part;
    int count = parts->count, domain_parts = parts->after_domain;
    const char *overload = NULL;

    if (count > 3 && !domain_parts && same_name(part[0], "torch") &&
        (same_name(part[1], "ops") || same_name(part[1], "_ops"))) {
        part += 2;
        count -= 2;
    }
    if (count > domain_parts + 1 && same_name(part[count - 1], "default")) {
        overload = "";
        count--;
    }
    if (!domain_parts && count <= 2) {
        readings[0] = (reading){"aten", part[0], count == 2 ? part[1] : overload};
        readings[1] = (reading){part[0], part[count - 1], overload};
        return count;
    }
    domain_parts += !domain_parts;
    if (count > domain_parts + 2)
        return 0;
    for (int i = 1; i < domain_parts; i++)
        part[i][-1] = '.';
    readings[0] = (reading){same_name(part[0], "onnx") ? "ai.onnx" : part[0], part[domain_parts],
                            count > domain_parts + 1 ? part[count - 1] : overload};
    return 1;
}

void write_op_name(text *out, const tinfer_op *op)
{
    text_string(out, op_string(op, op->domain));
    text_string(out, "::");
    text_string(out, op_string(op, op->name));
    text_string(out, *op_string(op, op->overload) ? "." : "");
    text_string(out, op_string(op, op->overload));
    if (is_onnx_op(op)) {
        text_string(out, "-");
        text_integer(out, op->version);
    }
}

const char *overload_or_default(const tinfer_op *op)
{
    return *tinfer_op_overload(op) ? tinfer_op_overload(op) : "default";
}

bool refuse_overloads(scanner *in, const tinfer_context *context, const tinfer_op *first,
                      const char *reason)
{
    char names[sizeof in->error->text];
    text out = text_in(names, sizeof names);

    for (const tinfer_op *op = first; op; op = next_overload(context, op)) {
        text_string(&out, op == first ? "" : ", ");
        text_string(&out, overload_or_default(op));
    }
    text_finish(&out);
    in->status = tinfer_error_set(in->error, TINFER_INVALID, "%s::%s: %s; it has %s",
                                  tinfer_op_domain(first), tinfer_op_name(first), reason, names);
    return false;
}

static bool refuse_name(scanner *in, const tinfer_context *context, const reading *readings,
                        int count)
{
    for (int i = 0; i < count; i++) {
        const tinfer_op *first = first_overload(context, readings[i].domain, readings[i].name);
        if (first) {
            char reason[100];
            (void)snprintf(reason, sizeof reason, "there is no overload '%.60s'",
                           *readings[i].overload ? readings[i].overload : "default");
            return refuse_overloads(in, context, first, reason);
        }
    }
    if (count == 0)
        return scanner_fail(in, TINFER_INVALID, "expected a name such as aten::add.Tensor");

    reading likeliest = readings[count == 2 && same_name(readings[1].domain, "aten")];
    in->status = tinfer_error_set(in->error, TINFER_INVALID, "there is no operator %s::%s",
                                  likeliest.domain, likeliest.name);
    return false;
}

/* The -11 of ai.onnx::Conv-11 is the highest opset wanted. */
static bool read_version(scanner *in, named_op *named)
{
    int64_t version = 0;

    if (scanner_accept(in, '-') && !scan_integer(in, false, &version))
        return false;
    named->exact = true;
    in->status = tinfer_onnx_op_find(tinfer_op_domain(named->op), tinfer_op_name(named->op),
                                     version < INT32_MAX ? (int)version : 0, &named->op, in->error);
    return named->op;
}

bool read_op_name(scanner *in, const tinfer_context *context, named_op *named)
{
    name_parts parts;
    reading readings[2];

    if (!read_parts(in, &parts))
        return false;

    int count = list_readings(&parts, readings);
    for (int attempt = 0; attempt < 2 * count; attempt++) {
        reading wanted = readings[attempt % count];
        named->op =
            attempt < count ? find_as_typed(context, wanted) : find_in_any_case(context, wanted);
        named->exact = wanted.overload != NULL;
        if (named->op)
            return !is_onnx_op(named->op) || read_version(in, named);
    }
    return refuse_name(in, context, readings, count);
}
