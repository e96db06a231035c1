core_tests += files(
  'index_embedding_test.c',
  'index_test.c',
  'view_copy_test.c',
  'view_facts_test.c',
  'view_slice_test.c',
  'view_storage_test.c',
  'view_test.c',
)
