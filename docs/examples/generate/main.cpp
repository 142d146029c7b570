// Answers the prompts in the folder that export_llama.py writes, on one thread, and prints each answer as it ends.
#include <chrono>
#include <iostream>

#include "generator.hpp"

namespace {

using namespace models;
using std::filesystem::path;

template <class Sequence>
std::vector<Sequence> read_sequences(const path& file) {
  const auto items = read<typename Sequence::value_type>(file);
  const auto cat = jagged::catted_from_lengths(jagged::cpu{}, read<index_t>(file.string() + ".lengths"));
  const auto batch = cat.over(items);
  std::vector<Sequence> sequences;
  for (index_t b = 0; b < cat.count(); ++b) sequences.emplace_back(batch[b].data(), batch[b].data() + cat.length(b));
  return sequences;
}

llama read_model(const path& folder) {
  const auto sizes = read<index_t>(folder / "sizes");
  return {{sizes.at(0), sizes.at(1), sizes.at(2), sizes.at(3), read<float>(folder / "epsilon").at(0)},
          [&](const std::string& name, index_t columns) { return read_rows(folder / name, columns); }};
}

settings read_settings(const path& folder) {
  settings how;
  how.new_tokens = read<index_t>(folder / "new_tokens").at(0);
  how.stops = read<index_t>(folder / "stops");
  if (const auto top_p = read<float>(folder / "top_p"); !top_p.empty()) how.choice = {50, top_p[0]};
  return how;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: generate_program FOLDER");
  const path folder = argv[1];
  const auto vocabulary = read_sequences<std::string>(folder / "vocabulary");
  const auto questions = read_sequences<std::string>(folder / "questions");
  const auto prompts = read_sequences<indices>(folder / "prompts");
  const auto reference = read_sequences<indices>(folder / "reference");
  const llama model = read_model(folder);

  jagged::workspace scratch;
  generator engine(jagged::cpu{scratch}, model, read_settings(folder));
  std::mt19937 seeds(static_cast<std::uint32_t>(read<index_t>(folder / "seed").at(0)));
  for (std::size_t id = 0; id < prompts.size(); ++id)
    engine.submit(id, prompts[id], static_cast<std::uint32_t>(seeds()));

  const auto start = std::chrono::steady_clock::now();
  std::size_t written = 0, wrong = 0;
  while (!engine.is_idle()) {
    for (const auto& [id, tokens] : engine.step()) {
      std::cout << "> " << questions.at(id) << '\n';
      for (const index_t token : tokens) std::cout << vocabulary.at(static_cast<std::size_t>(token));
      const bool differs = !reference.empty() && tokens != reference.at(id);
      std::cout << (differs ? "\nThat is NOT what transformers wrote.\n\n" : "\n\n") << std::flush;
      written += tokens.size();
      wrong += differs;
    }
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  std::cout << written << " tokens in " << time.count() << " s and " << engine.counts.steps << " steps, of which "
            << engine.counts.mixed_steps << " mixed prefill with decoding.\n"
            << engine.counts.shared_tokens << " tokens of the prompts were shared, and "
            << engine.cache().pages_copied() << " pages copied.\n";
  if (!reference.empty())
    std::cout << prompts.size() - wrong << " of " << prompts.size()
              << " answers equal transformers', token for token.\n";
  return wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
