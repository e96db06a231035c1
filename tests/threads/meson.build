test(
  'threads',
  executable(
    'test_threads',
    files('sharing.c', '../tensor/machine.c') + test_support,
    c_args: tests_folder,
    include_directories: test_includes,
    dependencies: [tinfer_dep, criterion_dep, dependency('threads')],
    build_by_default: false,
  ),
)
