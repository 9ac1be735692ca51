// Changes of bytes seldom make a large number, so half of the mutations put in one at a limit.
#include <algorithm>
#include <random>

#include "fuzz.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size,
                                               std::size_t most, unsigned seed) {
  constexpr const char* digits = "0123456789";
  constexpr int powers[] = {0, 1, 2, 16, 20, 29, 30, 31, 32, 40, 63};
  std::minstd_rand random(seed);
  std::string text = heddle::fuzz::text_of(data, size);
  const std::size_t begin = text.find_first_of(digits, random() % (size + 1));
  if (begin == text.npos || random() % 2 == 0) return LLVMFuzzerMutate(data, size, most);
  const std::uint64_t power = std::uint64_t{1} << powers[random() % std::size(powers)];
  text.replace(begin, text.find_first_not_of(digits, begin) - begin,
               std::to_string(power - random() % 2));
  text.resize(std::min(text.size(), most));
  std::ranges::copy(text, data);
  return text.size();
}
