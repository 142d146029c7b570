// Exact values from torchrua; see data/README.md. Tree plans are also checked against a recursive model.
#include <fstream>
#include <map>
#include <sstream>

#include "../support/random_layouts.hpp"

namespace {

using reference_case = std::map<std::string, ints>;

std::vector<reference_case> read_cases() {
  std::ifstream file(JAGGED_TEST_DATA "/index_cases.txt");
  std::vector<reference_case> cases;
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    std::string name;
    if (!std::getline(words, name, ':') || words.eof()) continue;
    if (name == "lengths") cases.emplace_back();
    ints& values = cases.back()[name];
    for (i64 value = 0; words >> value;) values.push_back(value);
  }
  return cases;
}

template <class Plan>
void describe(const device& dev, const Plan& plan, const std::string& prefix, reference_case& got) {
  nested columns(4);
  for (i64 k = 0; k < plan.level_count(); ++k) {
    const auto level = plan.level(k);
    const nested parts{{level.xs.size()}, fetch(dev, level.xs), fetch(dev, level.ys), fetch(dev, level.zs)};
    for (std::size_t i = 0; i < 4; ++i) columns[i].insert(columns[i].end(), parts[i].begin(), parts[i].end());
  }
  got.insert({{prefix + "level_sizes", columns[0]},
              {prefix + "xs", columns[1]},
              {prefix + "ys", columns[2]},
              {prefix + "zs", columns[3]},
              {prefix + "leaves", fetch(dev, plan.leaves())},
              {prefix + "roots", fetch(dev, plan.roots())},
              {prefix + "node_count", {plan.node_count()}}});
}

JAGGED_HOST_DEVICE i64 mix(i64 x, i64 y) { return (31 * x + 17 * y + 1) % 1000003; }

struct mix_pair {
  JAGGED_HOST_DEVICE void operator()(view<const i64, 0> x, view<const i64, 0> y, view<i64, 0> z) const {
    z() = mix(x(), y());
  }
};

/// Runs a plan on the values of its slots, by pairs and by levels; an empty sequence gives -1.
template <class Plan>
ints fold(const device& dev, const Plan& plan, const ints& values) {
  guarded by_pairs(dev, plan.roots().size());
  jagged::tree_reduce(dev, plan, upload(dev, values), by_pairs.out(), mix_pair{}, -1);
  guarded by_levels(dev, plan.roots().size(), 2);
  i64 levels = 0;
  const auto mix_level = [&](view<const i64> xs, view<const i64> ys, view<i64> zs) {
    ints results = fetch(dev, xs);
    std::transform(results.begin(), results.end(), fetch(dev, ys).begin(), results.begin(), mix);
    jagged::copy(dev, upload(dev, results), zs);
    ++levels;
  };
  jagged::tree_reduce_levels(dev, plan, upload(dev, values), by_levels.out(), mix_level, -1);
  REQUIRE(levels == plan.level_count());
  require_equal(by_levels.read(), by_pairs.read());
  return by_pairs.read();
}

/// Pairs up just enough leading tokens to leave a power of two, and repeats.
i64 model_fold(ints level) {
  while (level.size() > 1) {
    std::size_t next = 1;
    while (2 * next < level.size()) next *= 2;
    const std::size_t pairs = level.size() - next;
    for (std::size_t i = 0; i < next; ++i)
      level[i] = i < pairs ? mix(level[2 * i], level[2 * i + 1]) : level[i + pairs];
    level.resize(next);
  }
  return level.empty() ? -1 : level[0];
}

reference_case compute(const device& dev, const reference_case& given) {
  reference_case got;
  for (const char* input : {"lengths", "shifts", "drop", "keys"}) got[input] = given.at(input);
  const ints& lengths = given.at("lengths");
  const auto [indices, pack] = jagged::pack_catted_indices(dev, lengths);
  const auto by_step = jagged::batch_sizes_to_ptr(dev, jagged::read_back(pack.batch_sizes()));
  const auto by_sequence = jagged::token_sizes_to_ptr(dev, lengths);
  const auto groups = jagged::scatter_index_to_ptr(dev, given.at("keys"));
  const auto put = [&](const char* name, const auto& array) { got[name] = fetch(dev, array); };
  put("accumulate_sizes", jagged::accumulate_sizes(dev, lengths));
  put("pack_catted_indices", indices);
  put("batch_sizes", pack.batch_sizes());
  put("sorted_indices", pack.sorted_indices());
  put("unsorted_indices", pack.unsorted_indices());
  put("cat_packed_indices", jagged::cat_packed_indices(dev, pack).indices);
  put("batch_sizes_to_ptr.token_ptr", by_step.token_ptr);
  put("batch_sizes_to_ptr.batch_ptr", by_step.batch_ptr);
  put("batch_sizes_to_ptr.sorted_token_sizes", by_step.sorted_token_sizes);
  put("token_sizes_to_ptr.token_ptr", by_sequence.token_ptr);
  put("token_sizes_to_ptr.batch_ptr", by_sequence.batch_ptr);
  put("token_sizes_to_ptr.batch_sizes", by_sequence.batch_sizes);
  put("head_indices", jagged::head_indices(dev, pack));
  put("last_indices", jagged::last_indices(dev, pack));
  put("last_indices.sorted", jagged::last_indices(dev, pack, jagged::order::sorted));
  put("reversed_indices", jagged::reversed_indices(dev, pack));
  put("rolled_indices", jagged::rolled_indices(dev, pack, given.at("shifts").at(0)));
  put("init_indices", jagged::init_indices(dev, pack, given.at("drop").at(0)));
  put("tail_indices", jagged::tail_indices(dev, pack, given.at("drop").at(0)));
  put("scatter_index_to_ptr.sorted_indices", groups.sorted_indices);
  got["scatter_index_to_ptr.starts"] = model::sliced(fetch(dev, groups.offsets), 0, -1);
  const auto plan = jagged::tree_reduce_catted_indices(dev, lengths);
  describe(dev, plan, "tree_catted.", got);
  describe(dev, jagged::tree_reduce_packed_indices(dev, jagged::packed_from_batch_sizes(dev, given.at("batch_sizes"))),
           "tree_packed.", got);
  got["tree_fold"] = fold(dev, plan, model::iota(model::sum(lengths)));
  return got;
}

}  // namespace

TEST_CASE("every reference value is reproduced") {
  const std::vector<reference_case> cases = read_cases();
  REQUIRE(cases.size() == 30);
  on_each_device([&](const device& dev) {
    for (const reference_case& want : cases) {
      const reference_case got = compute(dev, want);
      for (const auto& field : want) {
        CAPTURE(want.at("lengths"), field.first);
        REQUIRE(got.at(field.first) == field.second);
      }
    }
  });
}

TEST_CASE("tree plans fold as the model does on every layout, empty sequences included") {
  jagged::tree_plan<std::int32_t, space> reused;
  for_seeds(100, [&](const device& dev, dice& roll) {
    const ints lengths = model::random_lengths(roll);
    const nested tokens = model::catted(lengths);
    const i64 total = model::sum(lengths);
    const i64 width = model::longest(lengths) + 1;
    ints want;
    for (const ints& sequence : tokens) want.push_back(model_fold(sequence));
    jagged::tree_reduce_catted_indices(dev, jagged::catted_from_offsets(dev, model::offsets(lengths, 2)), reused);
    require_equal(fold(dev, reused, model::iota(total)), want);
    jagged::tree_reduce_packed_indices(dev, jagged::packed_from_lengths(dev, lengths), reused);
    require_equal(
        fold(dev, reused, model::arranged(tokens, model::packed(lengths, model::by_falling_length(lengths)), total)),
        want);
    const auto padded =
        jagged::tree_reduce_padded_indices(dev, jagged::padded_from_lengths(dev, lengths, width, jagged::align::back));
    require_equal(fold(dev, padded, model::arranged(tokens, model::padded(lengths, width, true), len(lengths) * width)),
                  want);
  });
}
