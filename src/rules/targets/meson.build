core_sources += files(
  'conditions.c',
  'cpu_attention.c',
  'cpu_convolution.c',
  'cpu_kernels.c',
  'cpu_recurrence.c',
  'devices.c',
  'machine.c',
  'size_questions.c',
  'target.c',
  'target_text.c',
)
device_facts = files('devices.txt')

# Every table of this folder is built in. The list tells the build when one has changed.
tables = files('cpu-2.10.table', 'cpu-2.12.table', 'cpu-2.13.table', 'cpu-2.14.table')
table = get_option('table')
if table.endswith('.table')
  tables += files(meson.project_source_root() / table)
  table_choice = [meson.current_source_dir(), '2.13', tables[-1]]
else
  table_choice = [meson.current_source_dir(), table]
endif

generated_typing = custom_target(
  'typing',
  output: ['aten_typing.c', 'aten_typing.h', 'aten_tables.c', 'aten_tables.h'],
  command: [generate, 'typing', '@OUTDIR@', table_choice],
  env: generator_environment,
  depend_files: generator_sources + tables,
)
core_sources += generated_typing
