#include "support/expect.h"

Test(padding, constant)
{
    expect("constant_pad_nd(f32[2,3,4], [1,2,0,-1])", "f32[2,2,7]");
    expect("constant_pad_nd(f32[2,3,4,6][72,1,18,3], [1,1])", "f32[2,3,4,8][96,1,24,3]");
    expect("constant_pad_nd(f32[3,5][1,3], [0,1])", "f32[3,6]");
    expect("pad(f32[], [])", "f32[]");
    expect_error("constant_pad_nd(f32[2,3], [1])", "even");
    expect_error("constant_pad_nd(f32[3], [1,1,1,1])", "rank");
    expect_error("constant_pad_nd(f32[2,3], [-4,5])", "crops");
}

Test(padding, cropping_keeps_the_order)
{
    expect("constant_pad_nd(f32[3,5][1,3], [-1,-1])", "f32[3,3][1,3]");
}

Test(padding, edges)
{
    expect("reflection_pad1d(f32[2,5], [4,1])", "f32[2,10]");
    expect_error("reflection_pad1d(f32[2,5], [5,1])", "less than size 5");
    expect("replication_pad1d(f32[2,5], [9,-2])", "f32[2,12]");
    expect_error("replication_pad1d(f32[2,5], [-3,-2])", "no element");
    expect("replication_pad2d(f32[2,3,4,6][72,1,18,3], [1,0,0,2])", "f32[2,3,6,7][126,1,21,3]");
    expect("reflection_pad3d(f32[2,3,4,6][72,1,18,3], [1,1,1,1,1,1])", "f32[2,5,6,8][240,1,40,5]");
    expect("reflection_pad2d_backward(f32[2,3,6,8], f32[2,3,4,6][72,1,18,3], [1,1,1,1])",
           "f32[2,3,4,6][72,1,18,3]");
    expect_error("replication_pad1d_backward(f32[2,8], f32[2,5], [1,1])", "grad_output");
}

Test(padding, modes)
{
    expect("pad(f32[2,3,4,6][72,1,18,3], [1,2,3,0], \"circular\")", "f32[2,3,7,9]");
    expect_error("pad(f32[2,3,4], [5,0], \"circular\")", "wrap around");
    expect("_pad_circular(f32[2,2,2], [0,2,0,1,-2])", "f32[2,3,4]");
    expect("pad(f32[2,3,4], [1,2], \"reflect\")", "f32[2,3,7]");
    expect_error("pad(f32[2,3,4], [1,2], \"replicate\", 1.5)", "value");
    expect_error("pad(f32[2,3,4], [1,2], \"mirror\")", "mode");
    expect_error("pad(f32[2,3,4,5], [1,2], \"reflect\")", "rank");
}

Test(padding, wrapping_what_was_cropped)
{
    expect_no_rule("pad(f32[2,4], [1,-5], \"circular\")");
    expect_no_rule("pad(f32[1,4], [3,-2], \"circular\")");
    expect("pad(f32[2,4], [2,-2], \"circular\")", "f32[2,4]");
    expect("pad(f32[2,4], [-2,-2], \"circular\")", "f32[2,0]");
}

Test(padding, a_replicated_volume_needs_channels)
{
    expect_error("replication_pad3d_backward(f32[0,5,5,5], f32[0,3,3,3], [1,1,1,1,1,1])",
                 "elements");
}
