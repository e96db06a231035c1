generate = [find_program('python3'), '-B', '-m', 'tinfer.tables.generate']
generator_environment = {'PYTHONPATH': meson.current_source_dir()}
generator_sources = files(
  'tinfer/tables/bindings.py',
  'tinfer/tables/conditions_source.py',
  'tinfer/tables/devices.py',
  'tinfer/tables/dtype_sets.py',
  'tinfer/tables/dtype_syntax.py',
  'tinfer/tables/entries_source.py',
  'tinfer/tables/families.py',
  'tinfer/tables/generate.py',
  'tinfer/tables/messages.py',
  'tinfer/tables/onnx_source.py',
  'tinfer/tables/onnx_table.py',
  'tinfer/tables/pools.py',
  'tinfer/tables/releases.py',
  'tinfer/tables/rows_order.py',
  'tinfer/tables/rows_source.py',
  'tinfer/tables/schema.py',
  'tinfer/tables/size_questions.py',
  'tinfer/tables/table.py',
  'tinfer/tables/table_files.py',
  'tinfer/tables/tables_source.py',
  'tinfer/tables/typing_code.py',
  'tinfer/tables/typing_source.py',
  'tinfer/tables/usual_calls.py',
)

if get_option('wheel')
  wheel_python = import('python').find_installation(pure: false)
  package_dir = wheel_python.get_install_dir() / 'tinfer'
  install_subdir('tinfer', install_dir: package_dir, strip_directory: true)
endif
