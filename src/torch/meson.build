has_torch = false
torch_products = []
cpp_options = []
if get_option('torch').disabled()
  subdir_done()
endif
torch_python = find_program(
  get_option('wheel') ? wheel_python.full_path() : get_option('torch_python'),
  required: get_option('torch'),
)
if not torch_python.found()
  subdir_done()
endif

located = run_command(torch_python, files('locate.py'), check: false)
torch_feature = get_option('torch').require(
  located.returncode() == 0,
  error_message: 'no libtorch in @0@: @1@'.format(torch_python.full_path(), located.stderr()),
)
if not torch_feature.allowed() or not add_languages('cpp', required: torch_feature, native: false)
  subdir_done()
endif
has_torch = true
# Meson passes over a default option when C++ joins a folder that is already configured.
# Without NDEBUG, libtorch's headers check each reference count, as libtorch itself does not.
cpp_options = ['cpp_std=c++20', 'b_ndebug=true']
# libtorch's headers take most of a file's time, so a library's files are compiled as one.
unity_options = cpp_options + ['unity=on', 'unity_size=100']

cxx = meson.get_compiler('cpp')
torch_folders = located.stdout().strip().split('\n')
torch_library_dir = torch_folders[0]
libtorch_dep = declare_dependency(
  compile_args: [
    '-isystem' + torch_folders[1],
    '-isystem' + torch_folders[2],
    '-DAT_PER_OPERATOR_HEADERS',
  ],
  dependencies: [
    cxx.find_library('torch_cpu', dirs: torch_library_dir),
    cxx.find_library('c10', dirs: torch_library_dir),
  ],
  # libtorch may need a newer C++ library than the compiler's, which then lies beside it.
  link_args: ['-Wl,-rpath,' + torch_library_dir, '-Wl,--allow-shlib-undefined'],
)

torch_sources = files('adapter.cpp', 'boxed.cpp', 'operators.cpp', 'symint_call.cpp', 'symints.cpp', 'target.cpp')
subdir('meta')
subdir('executor')
subdir('delayed')

libtinfer_torch = shared_library(
  'tinfer-torch',
  torch_sources,
  cpp_args: ['-fno-plt', '-fno-tree-vectorize'],
  include_directories: private_includes,
  dependencies: [tinfer_dep, libtorch_dep],
  override_options: unity_options,
  link_args: [
    '-Wl,--version-script,' + meson.current_source_dir() / 'exports.map',
    '-Wl,-Bsymbolic-functions',
  ],
  link_depends: 'exports.map',
  # The command loads it by this name, which outside a wheel is its soname.
  kwargs: library_options + (get_option('wheel') ? {'name_suffix': 'so.0'} : {}),
)
libraries += {'tinfer-torch': libtinfer_torch}
tinfer_torch_dep = declare_dependency(
  link_with: libtinfer_torch,
  dependencies: [tinfer_dep, libtorch_dep],
)

subdir('python')
