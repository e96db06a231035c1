core_sources += files(
  'bind.c',
  'context.c',
  'custom.c',
  'engine.c',
  'error.c',
  'fast_path.c',
  'finish.c',
  'general.c',
  'itemwise.c',
  'lookup.c',
  'onnx_node.c',
  'onnx_ops.c',
  'op.c',
  'request.c',
  'result.c',
  'symbols.c',
  'version.c',
  'written.c',
)

core_sources += custom_target(
  'rows',
  input: [device_facts, generated_families[1], bindings, hot_sources],
  output: ['aten_rows.c', 'aten_entries.c'],
  command: [generate, 'rows', '@OUTDIR@', table_choice, '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources + tables,
)
