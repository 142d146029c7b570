// The everyday calls against their loops, on one thread, for several lengths.
#include "../cells/cells.hpp"
#include "../cells/device.hpp"
#include "problem.hpp"

namespace {

using cells::i64;
using cells::ints;
using jagged::view;

constexpr i64 tokens = 400'000;  // elements, or pairs

class races {
 public:
  races(const cells::options& options, cells::report& results, double median, i64 columns, i64 size,
        std::mt19937_64& random)
      : options_(options),
        results_(results),
        dev_(cells::device_for(options["set"])),
        median_(median),
        cat_(jagged::catted_from_lengths(dev_, cells::draw_lengths(median, size, random))) {
    const auto below = [&](i64 end) { return static_cast<i64>(random() % static_cast<std::uint64_t>(end)); };
    for (i64 b = 0; b < cat_.count(); ++b) {
      const i64 n = cat_.length(b);
      best_.push_back(below(n));
      rows_.emplace_back(n, static_cast<float>(b));
      pairs_ += n * n;
      for (i64 t = 0; t < n; ++t) {
        positions_.push_back(below(n));
        restarting_.push_back(t);
        ids_.push_back(below(5) == 0 ? -1 : below(everyday::table_rows));
        keys_.push_back(ids_.back() % everyday::groups);
        labels_.push_back(static_cast<std::int32_t>(below(2)));
        mask_.push_back(static_cast<std::uint8_t>(below(2)));
      }
    }
    const i64 total = cat_.total();
    groups_ = jagged::scatter_index_to_ptr(dev_, positions_);
    x_.resize(static_cast<std::size_t>(std::max(total, everyday::table_rows) * columns));
    for (float& value : x_) value = static_cast<float>(below(8));
    out_.resize(std::max(x_.size(), static_cast<std::size_t>(cat_.count() * cat_.max_length())));
    first_.resize(static_cast<std::size_t>(pairs_ < 20 * tokens ? pairs_ : total));
    second_ = first_;
    offsets_.resize(static_cast<std::size_t>(cat_.count() + everyday::groups + 1));
    p_ = {cat_.count(),
          total,
          cat_.max_length(),
          columns,
          &rows_,
          cat_.offsets().data(),
          best_.data(),
          positions_.data(),
          restarting_.data(),
          ids_.data(),
          keys_.data(),
          groups_.sorted_indices.data(),
          labels_.data(),
          mask_.data(),
          x_.data(),
          x_.data(),
          out_.data(),
          first_.data(),
          second_.data(),
          offsets_.data()};
  }

  void of_integers() {
    const auto first = view(p_.first, p_.total), second = view(p_.second, p_.total), each = view(p_.first, p_.count);
    jagged::owned_batch<jagged::catted<>, float> flat;
    jagged::owned_batch<jagged::padded<>, float> cells;
    race(
        "to_catted", everyday::to_catted, [&] { jagged::to_catted(dev_, rows_, flat); },
        [&] { std::copy_n(flat.values().data(), p_.total, p_.out); });
    race(
        "to_padded", everyday::to_padded, [&] { jagged::to_padded(dev_, rows_, cells); },
        [&] { std::copy_n(cells.values().data(), cells.values().size(), p_.out); });
    race("take one", everyday::take_one, [&] { jagged::take_indices(dev_, cat_, best_, each); });
    race("take all", everyday::take_all, [&] { jagged::take_indices(dev_, cat_, cat_.over(positions_), first); });
    race("group", everyday::group,
         [&] { jagged::group_indices(dev_, jagged::skip_none(keys_), everyday::groups, 1, first, result_); });
    race("count_nonzero", everyday::count,
         [&] { jagged::reduce(dev_, cat_.over(mask_), each, jagged::count_nonzero{}); });
    race("runs", everyday::runs,
         [&] { jagged::unique_consecutive_indices(dev_, cat_.over(labels_), first, second, result_); });
    race(
        "restarts", everyday::restarts, [&] { jagged::catted_from_positions(dev_, restarting_, result_); },
        [&] {
          if (!std::equal(p_.offsets, p_.offsets + p_.count + 1, result_.offsets().data())) p_.first[0] = 1;
        });
    race("for_each_token", everyday::each_token, [&] {
      jagged::for_each_token(dev_, cat_,
                             [out = p_.first, ids = p_.ids](i64 b, i64 t, i64 row) { out[row] = ids[row] * b + t; });
    });
  }

  void of_pairs() {
    const i64 within = (pairs_ - p_.total) / 2;
    race("pairs", everyday::pairs,
         [&] { jagged::pair_indices(dev_, cat_, view(p_.first, within), view(p_.second, within), result_); });
    race("products", everyday::products, [&] { jagged::product_indices(dev_, cat_, cat_, first_, second_, result_); });
  }

  void of_rows() {
    const i64 d = p_.columns;
    const std::string width = " D=" + std::to_string(d);
    const auto x = view(p_.x, p_.total, d), table = view(p_.table, everyday::table_rows, d);
    const auto cache = view(p_.out, everyday::table_rows, d);
    const auto bags = jagged::skip_none(cat_.over(ids_));
    const auto in_groups = jagged::catted_from_lengths(dev_, groups_);
    race("overwrite" + width, everyday::overwrite, [&] { jagged::scatter(dev_, x, ids_, cache); });
    race("merge" + width, everyday::merge, [&] { jagged::scatter(dev_, x, ids_, cache, jagged::sum{}); });
    race("copy groups" + width, everyday::copy_groups,
         [&] { jagged::copy(dev_, groups_.over(x), in_groups.over(view(p_.out, p_.total, d))); });
    race("bags" + width, everyday::bags,
         [&] { jagged::gather_reduce(dev_, table, bags, view(p_.out, p_.count, d), jagged::sum{}); });
    if (d % everyday::heads != 0) return;
    race("head bags" + width, everyday::head_bags, [&] {
      jagged::weighted_gather_reduce(dev_, jagged::reshape(table, {everyday::table_rows, everyday::heads, -1}), bags,
                                     view(p_.x, p_.total, everyday::heads),
                                     view(p_.out, p_.count, everyday::heads, d / everyday::heads), jagged::sum{});
    });
  }

 private:
  /// `publish` copies a result that is not in the outputs there, to be compared.
  void race(
      const std::string& name, void (*loop)(const everyday::problem&), const cells::call& ours,
      const cells::call& publish = [] {}) {
    const std::vector<std::string> labels{name, cells::lengths_name(median_)};
    if (!options_.wants(labels)) return;
    const auto result_of = [&](const cells::call& side) {
      std::fill(out_.begin(), out_.end(), 0.0F);
      std::fill(first_.begin(), first_.end(), 0);
      std::fill(second_.begin(), second_.end(), 0);
      side();
      return std::make_tuple(out_, first_, second_);
    };
    const cells::call theirs = [&] { loop(p_); };
    if (result_of([&] { ours(), publish(); }) != result_of(theirs))
      throw std::runtime_error("the results differ: " + name);
    const auto [our_time, their_time] = cells::time_both(ours, theirs);
    results_.add(labels, our_time, their_time);
  }

  const cells::options& options_;
  cells::report& results_;
  jagged::cpu dev_;
  double median_;
  jagged::catted<> cat_, result_;
  jagged::grouping<> groups_;
  std::vector<std::vector<float>> rows_;
  ints best_, positions_, restarting_, ids_, keys_, first_, second_, offsets_;
  std::vector<std::int32_t> labels_;
  std::vector<std::uint8_t> mask_;
  std::vector<float> x_, out_;
  i64 pairs_ = 0;
  everyday::problem p_{};
};

}  // namespace

int main(int argc, char** argv) try {
  const cells::options options(argc, argv);
  cells::report results({"call", "lengths"});
  std::mt19937_64 random(options["seed"].empty() ? 0 : std::stoull(options["seed"]));
  for (const i64 median : {3, 12, 150}) {
    const auto cell = [&](i64 columns, i64 size) {
      return races(options, results, static_cast<double>(median), columns, size, random);
    };
    cell(1, tokens).of_integers();
    cell(1, tokens / median).of_pairs();
    for (const i64 columns : {1, 64}) cell(columns, columns == 1 ? tokens : tokens / 8).of_rows();
  }
  results.print_table(0, 1);
  options.finish(results);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
