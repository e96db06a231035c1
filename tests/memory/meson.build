memory_tests = files('allocations.c', 'core.c', 'lazy.c', '../tensor/machine.c')
memory_dependencies = [criterion_dep, math_dep]
if 'tinfer-onnx' in libraries
  memory_tests += files('onnx.c')
  memory_dependencies += protobuf_dep
endif

wrapped = []
foreach function : ['malloc', 'calloc', 'realloc', 'strdup', 'free']
  wrapped += '-Wl,--wrap=' + function
endforeach
linked = []
foreach _, archive : archives
  linked = [archive] + linked
endforeach

test(
  'memory',
  executable(
    'test_memory',
    memory_tests + test_support,
    c_args: tests_folder,
    include_directories: [test_includes, public_includes],
    dependencies: memory_dependencies,
    link_with: linked,
    link_args: wrapped,
    build_by_default: false,
  ),
  timeout: 300,
)
