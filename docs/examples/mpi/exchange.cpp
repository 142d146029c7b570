// Each rank shares its batch among all ranks by tokens. They reduce what they receive and send the results back, which
// must equal those of one process. Run it with: mpirun -n 2 exchange
#include <mpi.h>

#include <algorithm>
#include <cstdio>
#include <jagged/jagged.hpp>
#include <random>
#include <vector>

namespace {

constexpr int columns = 16;

/// How many items go to or come from each rank, and where they start.
struct shares {
  std::vector<int> counts;
  std::vector<int> displacements;

  int total() const { return displacements.back() + counts.back(); }
};

/// What this rank receives if each sends what `sent` says.
shares received_for(const shares& sent) {
  shares received = sent;
  MPI_Alltoall(sent.counts.data(), 1, MPI_INT, received.counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  jagged::accumulate_sizes(jagged::cpu{}, received.counts, received.displacements);
  return received;
}

void exchange(const void* from, const shares& sent, void* to, const shares& received, MPI_Datatype type) {
  MPI_Alltoallv(from, sent.counts.data(), sent.displacements.data(), type, to, received.counts.data(),
                received.displacements.data(), type, MPI_COMM_WORLD);
}

bool matches_one_process(int rank, int ranks, MPI_Datatype row) {
  const jagged::cpu dev;
  std::mt19937 random(static_cast<unsigned>(rank));
  std::vector<int> lengths(rank == 0 ? 1000 : 50);  // an uneven load, with some sequences empty
  for (int& n : lengths) n = std::geometric_distribution<int>(0.05)(random);
  const auto mine = jagged::catted_from_lengths(dev, lengths);
  auto values = jagged::make_buffer<float>(dev, mine.total(), columns);
  for (float& x : values) x = std::normal_distribution<float>()(random);

  const auto plan = jagged::shard_by_tokens<int>(mine, ranks);
  const shares sequences_out{plan.sequence_counts, plan.sequence_displacements};
  const shares rows_out{plan.counts, plan.displacements};
  const shares sequences_in = received_for(sequences_out);
  const shares rows_in = received_for(rows_out);
  auto their_lengths = jagged::make_buffer<int>(dev, sequences_in.total());
  auto their_values = jagged::make_buffer<float>(dev, rows_in.total(), columns);
  exchange(lengths.data(), sequences_out, their_lengths.data(), sequences_in, MPI_INT);
  exchange(values.data(), rows_out, their_values.data(), rows_in, row);

  const auto theirs = jagged::catted_from_lengths(dev, their_lengths);
  const auto sums = jagged::reduce(dev, theirs.over(their_values), jagged::sum{});
  auto results = jagged::make_buffer<float>(dev, mine.count(), columns);
  exchange(sums.data(), sequences_in, results.data(), sequences_out, row);

  const auto alone = jagged::reduce(dev, mine.over(values), jagged::sum{});
  const bool same = std::equal(results.begin(), results.end(), alone.begin());
  std::printf("rank %d had %d tokens and reduced %d; its results %s\n", rank, rows_out.total(), rows_in.total(),
              same ? "match one process" : "DIFFER");
  return same;
}

}  // namespace

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(columns, MPI_FLOAT, &row);
  MPI_Type_commit(&row);
  const bool same = matches_one_process(rank, ranks, row);
  MPI_Type_free(&row);
  MPI_Finalize();
  return same ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
