#pragma once

namespace heddle {

/// Which extent differs from group to group. The sizes lie in device memory, and their sum is at
/// most that extent; what lies past the sum is neither used nor written.
enum class Grouping {
  none,
  m,  ///< a [sum of m, k], b [groups, k, n], c [sum of m, n]
  k,  ///< a [m, sum of k], b [sum of k, n], c [groups, m, n]
};

}  // namespace heddle
