test(
  'torch',
  executable(
    'test_torch',
    files('adapter.cpp', 'delayed.cpp', 'executor.c', 'fallback.c') + test_support,
    include_directories: test_includes,
    dependencies: [tinfer_torch_dep, criterion_dep, math_dep],
    override_options: cpp_options,
    build_by_default: false,
  ),
  env: {'OMP_NUM_THREADS': '1'},
  timeout: 300,
)
