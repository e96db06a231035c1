core_sources += files('lazy.c', 'packing.c', 'record.c', 'run.c', 'trace.c', 'trace_writer.c')
