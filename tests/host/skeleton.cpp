// How a kernel is compiled, scheduled and tested. The kernel itself is skeleton.inc.
#include "../support/harness.hpp"

#define JAGGED_DETAIL_KERNELS "../tests/host/skeleton.inc"
#include <jagged/backend/cpu/simd/each_target.inc>

namespace jagged::detail {

/// The schedule, for two catted batches: it has no types, splits the work, and works out the limits.
inline void double_tokens(const cpu& dev, const token_rows& x, const token_rows& out) {
  const auto part = [&](index_t begin, index_t end, index_t low, index_t /*high*/) {
    if (low > 0 || begin == end) return;  // this kernel takes whole sequences, so their first part does them
    const auto end_of = [&](const token_rows& rows) { return rows.address(end - 1, rows.length(end - 1)); };
    JAGGED_DETAIL_DISPATCH(settings_of(dev).vectors, double_sequences(x, out, begin, end, end_of(x), end_of(out)));
  };
  share_sequences(dev, x.count, x.offsets, 2 * size_of<float>, part);
}

}  // namespace jagged::detail

TEST_CASE("the skeleton kernel doubles each token, and touches nothing else") {
  for_seeds(40, [](const device& dev, dice& roll) {
    const auto cat = jagged::catted_from_lengths(dev, model::random_lengths(roll));
    ints want = model::iota(cat.total());
    const auto x = upload<float>(dev, want);
    guarded<float> out(dev, cat.total());
    const auto rows_of = [&](const auto& values) { return jagged::detail::batch_input(dev, cat.over(values)).rows(); };
    jagged::detail::double_tokens(dev, rows_of(x), rows_of(out.out()));
    for (i64& value : want) value *= 2;
    require_equal(out.read(), want);
  });
}
