core_sources += files(
  'binding_reader.c',
  'call_reader.c',
  'call_writer.c',
  'definitions_reader.c',
  'draft.c',
  'error_writer.c',
  'op_name.c',
  'registration.c',
  'schema_reader.c',
  'schema_writer.c',
  'typed_call.c',
)
