core_sources += files('binding_reader.c', 'call_reader.c', 'call_writer.c', 'schema_reader.c')
