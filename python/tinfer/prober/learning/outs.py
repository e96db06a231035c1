"""Valid out= calls that a sweep would miss, since several dtypes must change together."""

import numpy as np

from tinfer.prober.adapting import adapt
from tinfer.prober.eager import run
from tinfer.prober.learning.space import CHOICE, DEFAULT, Rows, Space
from tinfer.prober.relatives import functional_form
from tinfer.tables.dtype_sets import DTYPE_NAMES, DTYPE_NUMBERS


def with_fitting_outs(space: Space, rows: Rows) -> Rows:
    """The rows that the functional form accepts, each out= with the dtype of its result."""
    outs, functional = space.schema.outs, functional_form(space.schema.key)
    if not outs or not functional:
        return rows[:0]
    slots = [slot for slot in space.dtype_slots if slot.parameter.is_out]
    rows, fitted = rows.copy(), []
    rows[:, [slot.column for slot in slots]] = 0
    for row in np.unique(space.settle(rows), axis=0).tolist():
        plain = next(adapt(space.call(tuple(row)), functional), None)
        dtypes = run(plain, default_dtype=DTYPE_NAMES[row[DEFAULT]]).dtypes if plain else ()
        if len(dtypes) == len(outs):
            for slot in slots:
                if (dtype := dtypes[outs.index(slot.parameter)]) in DTYPE_NUMBERS:
                    row[slot.column] = DTYPE_NUMBERS[dtype]
            fitted.append(row)
    return space.settle(np.array(fitted, CHOICE).reshape(-1, rows.shape[1]))
