core_sources += files(
  'failure.c',
  'flush.c',
  'lazy.c',
  'packing.c',
  'plan.c',
  'record.c',
  'run.c',
  'trace.c',
  'trace_writer.c',
  'writes.c',
)
