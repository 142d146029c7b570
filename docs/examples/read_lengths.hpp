// Reads a text file with one non-negative integer on each line.
#pragma once

#include <cstdint>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

/// Blank lines, surrounding white space and a UTF-8 byte order mark are skipped. Anything else names its line.
inline std::vector<std::int64_t> read_lengths(const std::string& path) {
  std::ifstream file(path);
  std::vector<std::int64_t> lengths;
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    if (number == 1 && line.rfind("\xEF\xBB\xBF", 0) == 0) line.erase(0, 3);
    std::istringstream text(line);
    if ((text >> std::ws).eof()) continue;
    std::int64_t length = -1;
    char extra = 0;
    if (!(text >> length) || length < 0 || text >> extra) {
      std::ostringstream message;
      message << path << ", line " << number << ": expected one non-negative integer, but found \""
              << line.substr(0, line.find('\r')).substr(0, 40) << '"';
      if (line.find('\r') < line.size() - 1) message << " and a lone carriage return; end lines with LF or CRLF";
      throw std::runtime_error(message.str());
    }
    lengths.push_back(length);
  }
  if (!file.eof()) throw std::runtime_error("cannot read " + path);
  return lengths;
}
