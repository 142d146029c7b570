// The raw arrays that exporting.py writes, as vectors and Eigen matrices.
#pragma once

#include <Eigen/Core>
#include <filesystem>
#include <fstream>
#include <jagged/jagged.hpp>
#include <stdexcept>
#include <vector>

namespace models {

using jagged::index_t;
using matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class T>
std::vector<T> read(const std::filesystem::path& path) {
  std::vector<T> values(static_cast<std::size_t>(std::filesystem::file_size(path)) / sizeof(T));
  if (!std::ifstream(path, std::ios::binary)
           .read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(values.size() * sizeof(T))))
    throw std::runtime_error("cannot read " + path.string());
  return values;
}

/// A file of floats, as rows of this size.
inline matrix read_rows(const std::filesystem::path& path, index_t columns) {
  const auto values = read<float>(path);
  const auto size = static_cast<index_t>(values.size());
  if (size == 0 || size % columns != 0) throw std::runtime_error(path.string() + " does not hold whole rows");
  return matrix::Map(values.data(), size / columns, columns);
}

template <class Matrix>
auto rows_of(Matrix& m) {
  return jagged::view(m.data(), m.rows(), m.cols());
}

}  // namespace models
