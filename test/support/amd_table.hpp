// Reads the output of AMD's matrix instruction calculator, from the folder HEDDLE_AMD_LAYOUTS.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace heddle {

/// Which lane holds an element of A (m x k), B (k x n) or D (m x n), and as which of its values.
struct AmdElement {
  char matrix;
  int row, column, lane, value;
  std::string line;
};

/// Null if the variable is not set.
inline const char* amd_table_folder() { return std::getenv("HEDDLE_AMD_LAYOUTS"); }

inline std::vector<AmdElement> read_amd_table(const std::filesystem::path& file) {
  std::ifstream table(file);
  std::string line;
  if (!std::getline(table, line)) throw std::runtime_error("cannot read " + file.string());
  std::vector<AmdElement> elements;
  while (std::getline(table, line)) {
    AmdElement element{};
    element.line = line;
    std::ranges::replace(line, ',', ' ');
    int word = 0;
    int low = 0;
    int high = 0;
    if (!(std::istringstream(line) >> element.matrix >> element.row >> element.column >>
          element.lane >> word >> low >> high)) {
      throw std::runtime_error("a bad line in " + file.string() + ": " + element.line);
    }
    element.value = (32 * word + low) / (high - low + 1);
    elements.push_back(element);
  }
  return elements;
}

}  // namespace heddle
