/* A file of custom operators, laid out as `tinfer ops` prints them. */
#include <tinfer/notation.h>

#include "infer/custom.h"
#include "types/scanner.h"

/* The operator whose lines are being read. Its texts end with terminators. */
typedef struct definition {
    const char *schema;
    size_t line;
    tinfer_op_rules rules;
} definition;

static bool refuse_line(scanner *in, tinfer_status status, size_t line, const char *reason)
{
    in->status = tinfer_error_set(in->error, status, "line %zu: %s", line, reason);
    return false;
}

static bool add_definition(scanner *in, tinfer_context *context, const definition *read)
{
    tinfer_error reason;
    tinfer_status status =
        read->schema ? tinfer_context_register(context, read->schema, &read->rules, NULL, &reason)
                     : TINFER_OK;

    return status == TINFER_OK || refuse_line(in, status, read->line, reason.text);
}

/* A copy of the next line, without its indentation. */
static char *take_line(scanner *in)
{
    while (scanner_ahead(in, 0) == ' ' || scanner_ahead(in, 0) == '\t')
        in->at++;

    const char *start = in->at;
    while (in->at < in->end && *in->at != '\n' && *in->at != '\r')
        in->at++;

    size_t length = (size_t)(in->at - start);
    in->at += scanner_ahead(in, 0) == '\r';
    in->at += scanner_ahead(in, 0) == '\n';

    char *line = scanner_allocate(in, length + 1);
    if (line) {
        memcpy(line, start, length);
        line[length] = '\0';
    }
    return line;
}

/* What follows the label, up to any comment; null when the line begins otherwise. */
static const char *rule_after(char *line, const char *label)
{
    size_t length = strcspn(line, " \t:=");

    if (!is_word(line, length, label) || !strncmp(line + length, "::", 2))
        return NULL;

    char *rule = line + length + strspn(line + length, " \t:="), *end = rule + strcspn(rule, "#");
    while (end > rule && is_space(end[-1]))
        end--;
    *end = '\0';
    return rule;
}

static bool read_line(scanner *in, tinfer_context *context, definition *read, size_t number)
{
    char *line = take_line(in);

    if (!line || !*line || *line == '#')
        return line;

    const char *dtype = rule_after(line, "dtype"), *shape = rule_after(line, "shape");
    if (dtype || shape) {
        const char **rule = dtype ? &read->rules.dtype : &read->rules.shape;

        if (!read->schema || *rule)
            return refuse_line(in, TINFER_INVALID, number,
                               *rule ? "the operator has a rule of this kind already"
                                     : "a rule comes after its operator's schema");
        *rule = dtype ? dtype : shape;
        return true;
    }
    if (!strstr(line, "::"))
        return refuse_line(in, TINFER_INVALID, number,
                           "expected a schema that begins with NAMESPACE::NAME, or a rule that "
                           "begins with 'dtype' or 'shape'");
    if (!add_definition(in, context, read))
        return false;
    *read = (definition){.schema = line, .line = number};
    return true;
}

static bool read_definitions(scanner *in, tinfer_context *context)
{
    definition read = {0};

    /* Opening has skipped any blank lines, which count too. */
    in->at = in->start;
    if (memchr(in->at, '\0', (size_t)(in->end - in->at))) {
        in->status =
            tinfer_error_set(in->error, TINFER_INVALID, "the text has a zero byte: is it UTF-8?");
        return false;
    }
    for (size_t number = 1; in->at < in->end; number++)
        if (!read_line(in, context, &read, number))
            return false;
    return add_definition(in, context, &read);
}

tinfer_status tinfer_context_register_all(tinfer_context *context, const char *source,
                                          size_t length, tinfer_error *error)
{
    size_t before = custom_op_count(context_or_default(context));
    scanner in;

    if (scanner_open(&in, source, length, error) && !read_definitions(&in, context) && context)
        custom_ops_keep(context, before);
    return scanner_close(&in);
}
