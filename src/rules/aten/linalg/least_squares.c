/* linalg_lstsq, whose outputs depend on the LAPACK driver. */
#include "rules/aten/linalg/matrices.h"
#include "rules/aten/view/contents.h"
#include "rules/aten/view/view.h"

enum { SOLUTION, RESIDUALS, RANK, SINGULAR_VALUES, RETURN_COUNT };

typedef struct least_squares_driver {
    bool residuals, rank, singular_values;
} least_squares_driver;

/* Letter case does not matter. */
static bool names_driver(string_value given, const char *name)
{
    if (given->length != strlen(name))
        return false;
    for (uint32_t i = 0; i < given->length; i++)
        if ((given->as.string[i] | ' ') != name[i])
            return false;
    return true;
}

static tinfer_status choose_driver(rule_call *call, string_value name, least_squares_driver *driver)
{
    bool by_svd = names_driver(name, "gelsd") || names_driver(name, "gelss");
    bool by_pivots = is_none(name) || names_driver(name, "gelsy");

    REQUIRE(by_svd || by_pivots || names_driver(name, "gels"),
            "expected driver to be gels, gelsy, gelsd or gelss");
    *driver = (least_squares_driver){!by_pivots, by_svd || by_pivots, by_svd};
    return TINFER_OK;
}

/* LAPACK overwrites the right-hand sides with the solution, so one buffer has room for either. */
static tinfer_status output_buffer(rule_call *call, tensor system, tensor sides, bool vectors)
{
    shape batch;

    LET(columns, vectors ? unsqueezed(call, sides, -1) : output_same(call, sides));
    TRY(require_same_size(call, system, -2, columns, -2));
    shape_set(&batch, batch_of(system));
    TRY(broadcast_into(call, &batch, sizes_between(columns, 0, system->rank - 2), sides));
    TRY(unchecked(require_rank(call, columns, system->rank)));
    return output_matrices(call, shape_sizes(&batch),
                           dim_max(call, rows_of(system), columns_of(system)), columns_of(columns));
}

/* `wanted` is null for a return that LAPACK does not write. */
static bool needs_copies(rule_call *call, tensor system, const optional_tensor *wanted)
{
    const tinfer_dtype dtypes[] = {[SOLUTION] = system->dtype,
                                   [RANK] = TINFER_I64,
                                   [SINGULAR_VALUES] = real_dtype_of(system->dtype)};

    for (int i = 0; i < RETURN_COUNT; i++)
        if (wanted[i] && !is_fit_for_lapack(call, out_argument_at(call, i), wanted[i], dtypes[i]))
            return true;
    return false;
}

/* Without copies, an out= argument that the driver has no use for is left alone. */
static tinfer_status output_if_given(rule_call *call, int index, optional_tensor given, bool copied)
{
    if (given)
        return output_same(call, given);
    return out_argument_at(call, index) && !copied ? output_same(call, out_argument_at(call, index))
                                                   : output_omitted(call);
}

/* Of destinations that are not copied to, whether the driver fills them or not. */
static tinfer_status require_exact_dtypes(rule_call *call, tensor system, bool sums_residuals,
                                          bool only_at_full_rank)
{
    tinfer_dtype real = real_dtype_of(system->dtype);
    const tinfer_dtype wanted[] = {
        [RESIDUALS] = real, [RANK] = TINFER_I64, [SINGULAR_VALUES] = real};

    for (int i = SINGULAR_VALUES; i >= (sums_residuals ? RESIDUALS : RANK); i--) {
        tensor out = out_argument_at(call, i);

        if (out->dtype == wanted[i])
            continue;
        if (i == RESIDUALS && (only_at_full_rank || is_empty(call, system)))
            return decline(call, "whether there are residuals to write to {a} is not known",
                           ARG(out));
        return invalid(call, "{a} is {t}, but must be {t}", ARG(out), out->dtype, wanted[i]);
    }
    return TINFER_OK;
}

COLD_RULE linalg_lstsq(rule_call *call, tensor system, tensor sides, string_value driver_name)
{
    optional_tensor solution_out = out_argument(call);
    least_squares_driver driver;
    bool vectors, copied, overdetermined;

    TRY(require_matrices(call, system));
    TRY(require_rank_between(call, sides, system->rank - 1, system->rank));
    TRY(choose_driver(call, driver_name, &driver));
    vectors = holds_vectors(call, system, sides);
    overdetermined = driver.residuals && dim_less(call, columns_of(system), rows_of(system));
    LET(matrices, output_buffer(call, system, sides, vectors));
    if (driver.singular_values && !must_be_filled_for(call, columns_of(matrices), system))
        return decline(call, "whether this driver can do without a right-hand side is not known");
    LET(buffer, vectors ? squeezed(call, matrices, DIMS(-1)) : output_same(call, matrices));
    LET(solution, narrowed(call, buffer, system->rank - 2, 0, columns_of(system)));
    LET(residuals, output_batch(call, batch_of(matrices), DIMS(columns_of(matrices))));
    LET(ranks, output_contiguous(call, batch_of(system)));
    LET(values, output_diagonals(call, system));
    ranks = driver.rank ? ranks : NULL;
    values = driver.singular_values ? values : NULL;
    /* Without a batch the kernel expects the sizes of a buffer for vectors, even for a matrix. */
    copied = (solution_out && !vectors && sides->rank == 2 && !is_empty(call, solution_out)) ||
             needs_copies(call, system, (const optional_tensor[]){buffer, NULL, ranks, values});
    if (solution_out && !copied)
        TRY(require_exact_dtypes(call, system, overdetermined, driver.rank));
    TRY(solution_out && !copied ? output_argument_as(call, solution_out, solution)
                                : output_of_lapack(call, solution, copied));
    /* A driver that finds the rank gives residuals only if it is full in every matrix. */
    if (overdetermined && driver.rank && !is_empty(call, system))
        TRY(system->rank > 2 ? output_data_dependent(call, NO_LIST)
                             : output_partly_known(
                                   call, DIMS(dim_from_contents(call, 0, columns_of(matrices)))));
    else
        TRY(output_if_given(call, RESIDUALS, overdetermined ? residuals : NULL, copied));
    TRY(output_if_given(call, RANK, ranks, copied));
    return output_if_given(call, SINGULAR_VALUES, values, copied);
}
