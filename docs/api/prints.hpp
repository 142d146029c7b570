// The check behind each result that the examples show.
#pragma once

#include <algorithm>
#include <sstream>
#include <stdexcept>
#include <string>

/// Throws unless `x` prints as `text`, apart from spaces and line breaks.
template <class T>
void prints(const T& x, const std::string& text) {
  const auto squeezed = [](std::string s) {
    s.erase(std::remove_if(s.begin(), s.end(), [](char c) { return c == ' ' || c == '\n'; }), s.end());
    return s;
  };
  std::ostringstream out;
  out << x;
  if (squeezed(out.str()) != squeezed(text)) throw std::logic_error(out.str() + " is not " + text);
}
