/* Embeddings and bags of them. */
#include "support/expect.h"

Test(embedding, each_index_becomes_a_row)
{
    expect("embedding(f32[9,4][1,9], i64[2,3][1,2])", "f32[2,3,4]");
    expect_error("embedding(f32[9], i64[2])", "rank 2");
    expect("embedding_dense_backward(f32[6,4], i64[2,3], 9, -1, False)", "f32[9,4]");
    expect_error("embedding_dense_backward(f32[5,4], i64[2,3], 9, -1, False)", "24 elements");
    expect_no_rule("embedding_backward(f32[2,4], i64[2], 9, -1, False, True)");
    expect("embedding_renorm_(f32[9,4][1,9], i64[2], 1.0, 2.0)", "f32[9,4][1,9]@self");
}

Test(embedding, only_the_vectorised_sum_leaves_offset2bag_empty)
{
    expect("_embedding_bag(f32[9,4], i64[6], i64[2])", "(f32[2,4], i64[0], i64[2], i64[2])");
    expect("_embedding_bag(f64[9,4], i64[6], i64[2])", "(f64[2,4], i64[6], i64[2], i64[2])");
    expect("_embedding_bag(f32[9,4][1,9], i64[6], i64[2])", "(f32[2,4], i64[6], i64[2], i64[2])");
    expect("_embedding_bag(f32[9,4], i64[6], i64[2], False, 0, False, f32[6][2])",
           "(f32[2,4], i64[6], i64[2], i64[2])");
    expect("embedding_bag.padding_idx(f32[9,4], i64[6], i64[2], False, 0, False, None, False, -1)",
           "(f32[2,4], i64[6], i64[2], i64[2])");
    expect("_embedding_bag(f32[9,4], i64[6], i64[2], False, 2)",
           "(f32[2,4], i64[6], i64[2], i64[2,4])");
}

Test(embedding, the_last_offset_is_counted_when_there_is_no_backward)
{
    expect("_embedding_bag(f32[9,4], i64[6], i64[3], False, 0, False, None, True)",
           "(f32[2,4], i64[0], i64[2], i64[2])");
    expect("_embedding_bag_forward_only(f32[9,4], i64[6], i64[3], False, 0, False, None, True)",
           "(f32[2,4], i64[0], i64[3], i64[3])");
}

Test(embedding, bad_bags)
{
    expect_error("_embedding_bag(f32[9,4], i64[6], i64[2], False, 3)", "mode");
    expect_error("_embedding_bag(f32[9,4], i64[6], i64[2], False, 1, False, f32[6])", "mode 0");
    expect_error("_embedding_bag(f32[9,4], i64[6], i64[0], False, 0, False, None, True)",
                 "needs an offset");
    expect_error(
        "embedding_bag.padding_idx(f32[9,4], i64[6], i64[2], False, 0, False, None, False, -10)",
        "padding_idx");
}

Test(embedding, gradients_need_what_the_forward_gave)
{
    expect("_embedding_bag_backward(f32[2,4], i64[6], i64[2], i64[0], i64[2], i64[2], 9, False, 0, "
           "False, None)",
           "f32[9,4]");
    expect("_embedding_bag_dense_backward(f32[2,4], i64[6], i64[6], i64[2], i64[2,4], 9, False, 2, "
           "None)",
           "f32[9,4]");
    expect_error("_embedding_bag_dense_backward(f32[2,4], i64[6], i64[5], i64[2], i64[2], 9, "
                 "False, 0, None)",
                 "6 or more");
    expect(
        "_embedding_bag_per_sample_weights_backward(f32[2,4], f32[9,4], i64[6], i64[2], i64[6], 0)",
        "f32[6]");
}
