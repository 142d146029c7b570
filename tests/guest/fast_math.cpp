// Built with -ffast-math: finite inputs must still give the right finite results.
#include <jagged/jagged.hpp>
#include <vector>

#include "../api/expect.hpp"

int main() try {
  using jagged::index_t;
  const auto cat = jagged::catted_from_lengths(jagged::cpu{}, std::vector<int>{3, 0, 1, 2, 9, 40, 5000});
  for (int set = 0; set <= static_cast<int>(jagged::detail::best_isa()); ++set) {
    const jagged::cpu dev({nullptr, nullptr, static_cast<jagged::detail::isa>(set)});
    for (const index_t width : {1, 3, 16}) {
      auto x = jagged::make_buffer<float>(dev, cat.total(), width);
      for (index_t i = 0; i < cat.total(); ++i) std::fill_n(&x(i, 0), width, static_cast<float>(-1 - i));
      const auto peaks = jagged::reduce(dev, cat.over(x), jagged::max{}, -99);
      const auto totals = jagged::reduce(dev, cat.over(x), jagged::logsumexp{}, -99);
      const auto shares = jagged::softmax(dev, cat.over(x));
      for (index_t b = 0; b < cat.count(); ++b) {
        const index_t row = cat.offsets()[b];
        const float want = cat.length(b) > 0 ? x(row, 0) : -99;
        const float rest = std::log((1 - std::exp(static_cast<float>(-cat.length(b)))) / (1 - std::exp(-1.0F)) +
                                    (cat.length(b) == 0 ? 1.0F : 0.0F));
        expect(peaks(b, width - 1) == want, "max");
        expect(std::abs(totals(b, width - 1) - want - rest) < 1e-4F, "logsumexp");
        expect(cat.length(b) == 0 || std::abs(shares(row, width - 1) - std::exp(-rest)) < 1e-4F, "softmax");
      }
    }
  }
} catch (const std::exception& e) {
  expect(false, e.what());
}
