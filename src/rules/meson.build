subdir('kit')
subdir('targets')
subdir('aten')
subdir('onnx')

table = get_option('table')
table_file = files(table.endswith('.table') ? table : 'targets/cpu-@0@.table'.format(table))

# Three steps, each leaving an unchanged output alone, so that editing a family compiles little.
generated_families = custom_target(
  'families',
  input: family_sources + hot_sources,
  output: ['families.c', 'families.json'],
  command: [generate, 'families', '@OUTDIR@', '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources,
)
generated_typing = custom_target(
  'typing',
  input: table_file,
  output: ['aten_typing.c', 'aten_typing.h', 'aten_tables.c', 'aten_tables.h'],
  command: [generate, 'typing', '@OUTDIR@', '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources,
)
generated_rows = custom_target(
  'rows',
  input: [table_file, generated_families[1], bindings, hot_sources],
  output: ['aten_rows.c', 'aten_entries.c'],
  command: [generate, 'rows', '@OUTDIR@', '@INPUT@'],
  env: generator_environment,
  depend_files: generator_sources,
)
core_sources += [generated_families[0], generated_typing, generated_rows]
