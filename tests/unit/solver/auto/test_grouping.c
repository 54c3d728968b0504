// How many columns advance together, on made-up systems.
#include "solver/auto/grouping.h"
#include "tests/unit/solver/auto/scenario.h"
#include "tests/unit/test.h"

enum { ROWS = 1200000, ROW_LENGTH = 45 };

static int width_for(GroupRequest request) {
    Climb c;
    begin_climb(&c, (Scenario){ROWS, ROW_LENGTH, .symmetric = true, .balanced = true, .on_h100 = true});
    request.plan = c.attempts[0].plan;
    request.most_width_bits = 4;
    request.room = request.room > 0 ? request.room : 80e9;
    request.node_size = request.node_size ? request.node_size : 1;
    request.matrix_bytes = (request.node_size > 1 ? 5.0 : 10.0) * ROWS * ROW_LENGTH; // nodes as one triangle
    return 1 << choose_grouping(&c.context, &request).width_bits;
}

TEST(a_group_is_as_wide_as_its_columns_repay) {
    CHECK(width_for((GroupRequest){.columns = 2}) == 1);
    CHECK(width_for((GroupRequest){.columns = 4}) == 4);
    CHECK(width_for((GroupRequest){.columns = 15}) == 16);
    CHECK(width_for((GroupRequest){.columns = 1000}) == 16);
    CHECK(width_for((GroupRequest){.columns = 4, .node_size = 3}) == 1);
    CHECK(width_for((GroupRequest){.columns = 8, .node_size = 3}) == 8);
    CHECK(width_for((GroupRequest){.columns = 2, .asked_width = 8}) == 8);
}

TEST(too_many_columns_for_the_memory_go_in_narrower_groups) {
    CHECK(width_for((GroupRequest){.columns = 100, .room = 2.8e9}) == 8);
    CHECK(width_for((GroupRequest){.columns = 100, .room = 2.2e9, .asked_width = 16}) == 4);
    CHECK(width_for((GroupRequest){.columns = 100, .room = 1e9}) == 1);
}
