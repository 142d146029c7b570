// Debian's PyTorch brings its own release of DLPack, which is older than the one in dlpack.cpp.
#include <ATen/DLConvertor.h>
#include <torch/nn/modules/rnn.h>

#include <jagged/interop/dlpack.hpp>
#include <jagged/interop/torch.hpp>

#undef CHECK  // the logging macro; Catch2 has one too
#include "../support/harness.hpp"

namespace rnn = torch::nn::utils::rnn;

TEST_CASE("tensors go both ways without a copy") {
  const device dev;
  const at::Tensor x = at::arange(6).reshape({2, 3}).t().narrow(0, 1, 2);
  const auto v = jagged::from_torch(x).as<i64, 2>();
  REQUIRE(fetch(dev, v) == ints{1, 4, 2, 5});
  REQUIRE(jagged::to_torch(v).equal(x));
  REQUIRE(jagged::to_torch(v).data_ptr() == x.data_ptr());
  REQUIRE(jagged::to_torch(jagged::to_host(dev, v)).equal(x));
  const at::Tensor halves = x.to(at::kBFloat16);
  REQUIRE(static_cast<float>(jagged::from_torch(halves).as<at::BFloat16, 2>()(1, 1)) == 5);
  require_error(dev, "is bfloat16", [&] { jagged::from_torch(halves).as<at::Half, 2>(); });
  const auto refused = [&](const char* why, const at::Tensor& t) {
    require_error(dev, why, [&] { jagged::from_torch(t); });
  };
  refused("undefined", at::Tensor());
  refused("strided", x.to_sparse());
  refused("is on meta", x.to(at::kMeta));
  require_error(dev, "strides[0] is -1", [&] { jagged::to_torch(jagged::flip(v, 0)); });
}

TEST_CASE("DLPack tensors go to and from PyTorch") {
  const at::Tensor x = at::arange(6).reshape({2, 3}).t();
  auto taken = jagged::adopt_dlpack(at::toDLPack(x));
  REQUIRE(fetch(device{}, taken.view().as<i64, 2>()) == ints{0, 3, 1, 4, 2, 5});
  const bool equal = at::fromDLPack(jagged::to_dlpack(std::move(taken))).equal(x);
  REQUIRE(equal);
  REQUIRE(x.use_count() == 1);
}

TEST_CASE("our packed data goes through an LSTM as PyTorch's does") {
  const torch::NoGradGuard no_gradients;
  for_seeds(14, [](const device& dev, dice& roll) {
    torch::manual_seed(static_cast<std::uint64_t>(roll(1000)));
    ints lengths = filled(1 + roll(40));
    for (i64& n : lengths) n = 1 + roll(6);
    const at::Tensor x = at::randn({6, len(lengths), 5});
    torch::nn::LSTM lstm(torch::nn::LSTMOptions(5, 3).bidirectional(true));
    const auto [want, want_states] =
        lstm->forward_with_packed_input(rnn::pack_padded_sequence(x, at::tensor(lengths), false, false));

    const auto ours = jagged::pack_padded_sequence(dev, jagged::from_torch(x).as<float, 3>(), lengths, false, false);
    const auto [got, states] = lstm->forward_with_packed_input(jagged::to_torch(dev, ours.batch()));
    REQUIRE(std::get<0>(states).allclose(std::get<0>(want_states), 1e-5, 1e-6));
    const at::Tensor padded = std::get<0>(rnn::pad_packed_sequence(want));
    for (const auto& result : {got, want}) {
      const auto unpacked = jagged::pad_packed_sequence(dev, jagged::packed_from_torch<float>(dev, result));
      REQUIRE(jagged::to_torch(unpacked.data).allclose(padded, 1e-5, 1e-6));
      REQUIRE(cast<i64>(unpacked.lengths) == lengths);
    }
  });
}

TEST_CASE("a sorted packed sequence needs no permutation, and an empty sequence is refused") {
  const device dev;
  const auto theirs = rnn::pack_sequence({at::arange(3), at::arange(2)});
  REQUIRE(fetch(dev, jagged::reduce(dev, jagged::packed_from_torch<i64, 1>(dev, theirs), jagged::sum{})) == ints{3, 1});
  const ints values(2);
  require_error(dev, "empty sequence", [&] {
    jagged::to_torch(dev, jagged::packed_from_lengths(dev, ints{2, 0}).over(values));
  });
}

TEST_CASE("complex and unsigned tensors go both ways") {
  const auto round_trip = [](at::ScalarType type, auto element) {
    const at::Tensor x = at::ones({2}).to(type);
    const auto v = jagged::from_torch(x).as<decltype(element)>();
    REQUIRE((v[1] == decltype(element){1} && jagged::to_torch(v).scalar_type() == type));
  };
  round_trip(at::kComplexFloat, std::complex<float>{});
  round_trip(at::kComplexDouble, std::complex<double>{});
#if TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= 203
  round_trip(at::kUInt16, std::uint16_t{});
  round_trip(at::kUInt32, std::uint32_t{});
  round_trip(at::kUInt64, std::uint64_t{});
#endif
  const at::Tensor lazy = at::ones({2}).to(at::kComplexFloat).conj();
  require_error(device{}, "resolve_conj", [&] { jagged::from_torch(lazy); });
}

TEST_CASE("a packed sequence with only unsorted_indices keeps its order") {
  const rnn::PackedSequence p(at::arange(6), at::tensor(ints{3, 2, 1}), {}, at::tensor(ints{1, 2, 0}));
  const device dev;
  REQUIRE(fetch(dev, jagged::lengths_of(dev, jagged::packed_from_torch<i64, 1>(dev, p).layout())) == ints{2, 1, 3});
}
