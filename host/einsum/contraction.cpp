#include "einsum/contraction.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

#include "heddle/kernel/gemm_config.hpp"
#include "types/extents.hpp"

namespace heddle::planner {
namespace {

/// Those of a, b and c. Each list of labels starts with the fastest.
using Three = std::array<Labelled, 3>;

template <class Wanted>
Labels only(Labels labels, Wanted wanted) {
  std::erase_if(labels, [&](Label label) { return !wanted(label); });
  return labels;
}
Labels without(const Labels& labels, const Labels& others) {
  return only(labels, [&](Label label) { return std::ranges::count(others, label) == 0; });
}
Labels joined(Labels first, const Labels& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Which tensors pass through the workspace, and which labels are fused into the GEMM's dimensions.
/// The rest are its batch.
struct Mapping {
  std::array<bool, 3> copied{};
  Labels m{}, n{}, k{};
  double overhead_us = 0;  ///< what it costs beyond the estimate of its GEMM
};

class Contraction {
 public:
  Contraction(Steps& steps, Three given, DataType type, const Finish& finish)
      : steps_(steps), given_(std::move(given)), type_(type), finish_(finish) {}

  void lower(const Mapping& mapping) {
    Three used = tensors_of(mapping);
    for (int i = 0; i < 3; ++i) {
      if (!mapping.copied.at(i)) continue;
      used.at(i) = steps_.allocated(used.at(i));
      if (i < 2 || finish_.options.beta != 0) steps_.copy(given_.at(i), used.at(i));
    }
    GemmProblem problem = problem_of(mapping, used);
    BySlot<Address> addresses{
        {used[0].placed.address, used[1].placed.address, used[2].placed.address}};
    const auto add = [&](Slot slot, const Labelled& term, const std::vector<Labels>& runs) {
      const Labelled fitted = along_runs(term, runs);
      *heddle::tensors_of(problem)[slot] = tensor_of(fitted, runs);
      addresses[slot] = fitted.placed.address;
    };
    const auto add_vector = [&](const Labelled& term, Slot of_columns, Slot of_rows) {
      const bool rows = !spans(mapping.n, term);
      add(rows ? of_rows : of_columns, term, {rows ? mapping.m : mapping.n});
    };
    if (finish_.scale) add_vector(*finish_.scale, Slot::scale, Slot::row_scale);
    if (finish_.bias) add_vector(*finish_.bias, Slot::bias, Slot::row_bias);
    if (finish_.residual)
      add(Slot::residual, *finish_.residual,
          runs_for(mapping.m, mapping.n, batch_runs(mapping, used)));
    steps_.multiply(problem, addresses);
    if (mapping.copied[2]) steps_.copy(used[2], given_[2]);
  }

  std::vector<Mapping> mappings() const {
    std::vector<Mapping> found;
    for (int copies = 0; copies < 8; ++copies) {
      Mapping mapping{{(copies & 1) != 0, (copies & 2) != 0, (copies & 4) != 0}};
      if ((!mapping.copied[0] && given_[0].placed.type != type_) ||
          (!mapping.copied[1] && given_[1].placed.type != type_) ||
          (!mapping.copied[2] && given_[2].placed.type != product_))
        continue;
      mapping.k = runs_of(summed_, mapping, 0, 1).front();
      if (mapping.k.size() < summed_.size()) continue;
      for (const Labels& m : runs_of(rows_, mapping, 2, 0)) {
        for (const Labels& n : runs_of(columns_, mapping, 2, 1)) {
          mapping.m = m, mapping.n = n;
          const auto fits = [&](const std::optional<Labelled>& term) {
            return !term || spans(m, *term) || spans(n, *term);
          };
          if (!fits(finish_.scale) || !fits(finish_.bias)) continue;
          const Three tensors = tensors_of(mapping);
          // One launch has three batch dimensions. With all tensors copied there is just one.
          if (batch_runs(mapping, tensors).size() > 3) continue;
          mapping.overhead_us = overhead_us(mapping, problem_of(mapping, tensors));
          found.push_back(mapping);
        }
      }
    }
    return found;
  }

  GemmProblem problem_of(const Mapping& mapping) const {
    return problem_of(mapping, tensors_of(mapping));
  }

  /// No mapping's GEMM is quicker.
  double least_gemm_us() const {
    return 1.5 +
           (bytes_of(0) + bytes_of(1) + bytes_of(2)) / (1.5 * copied_bytes_per_us(steps_.device()));
  }

 private:
  static bool spans(const Labels& run, const Labelled& term) {
    return without(term.labels(), run).empty();
  }

  /// The term itself if each run is one dimension of it and the GEMM takes its type, or else a
  /// copy.
  Labelled along_runs(const Labelled& term, const std::vector<Labels>& runs) {
    Labels all;
    const DataType own = term.placed.type;
    bool fused = own == DataType::f32 || own == type_ || own == product_;
    for (const Labels& run : runs) {
      for (std::size_t i = 1; i < run.size(); ++i)
        fused = fused && continues(term, {run[i - 1]}, run[i]);
      all = joined(all, run);
    }
    if (fused) return term;
    const Labelled copy =
        steps_.allocated(steps_.layout(type_ == DataType::f64 ? type_ : DataType::f32, all));
    steps_.copy(term, copy);
    return copy;
  }

  /// The two most promising runs of labels that are one dimension in each of two tensors that stays
  /// where it is.
  std::vector<Labels> runs_of(const Labels& labels, const Mapping& mapping, int first,
                              int second) const {
    const int leader = mapping.copied.at(first) && !mapping.copied.at(second) ? second : first;
    const auto stays = [&](int i, const auto& test) {
      return mapping.copied.at(i) || test(given_.at(i));
    };
    const Labels led = only(given_.at(leader).labels(),
                            [&](Label label) { return std::ranges::count(labels, label) > 0; });
    std::vector<Labels> runs(1);
    for (const Label label : joined(led, without(labels, led))) {
      const auto goes_on = [&](const Labelled& tensor) {
        return continues(tensor, runs.back(), label);
      };
      if (!stays(first, goes_on) || !stays(second, goes_on)) runs.emplace_back();
      runs.back().push_back(label);
    }
    const auto promise = [&](const Labels& run) {
      const auto strided = [&](const Labelled& tensor) {
        return run.empty() || tensor.stride(run.front()) != 1;
      };
      return std::pair(!stays(first, strided) || !stays(second, strided), steps_.extent(run));
    };
    std::ranges::stable_sort(runs, std::greater<>(), promise);
    runs.resize(std::min<std::size_t>(runs.size(), 2));
    return runs;
  }

  Labels batch_of(const Mapping& mapping) const {
    return without(given_[2].labels(), joined(mapping.m, mapping.n));
  }

  /// A copy keeps its tensor's fastest label in its rows, as far as the GEMM allows.
  Three tensors_of(const Mapping& mapping) const {
    Three tensors = given_;
    const std::array<std::pair<Labels, Labels>, 3> sides = {
        {{mapping.k, mapping.m}, {mapping.k, mapping.n}, {mapping.n, mapping.m}}};
    for (int i = 0; i < 3; ++i) {
      if (!mapping.copied.at(i)) continue;
      const auto own = [&](const Labels& labels) {
        return only(labels, [&](Label label) { return given_.at(i).has(label); });
      };
      Labels inner = own(sides.at(i).first), outer = own(sides.at(i).second);
      const bool across = !outer.empty() &&
                          std::ranges::count(outer, given_.at(i).labels().front()) > 0 &&
                          (i == 2 || !lies_along_k(type_));
      if (across || inner.empty()) std::swap(inner, outer);
      tensors.at(i) =
          steps_.layout(i == 2 ? product_ : type_, inner, joined(outer, own(batch_of(mapping))));
    }
    return tensors;
  }

  bool continues(const Labelled& tensor, const Labels& run, Label label) const {
    return run.empty() ||
           tensor.stride(label) == tensor.stride(run.back()) * steps_.extent(run.back());
  }

  std::vector<Labels> batch_runs(const Mapping& mapping, const Three& tensors) const {
    std::vector<Labels> runs;
    for (const Label label : batch_of(mapping)) {
      if (runs.empty() || !std::ranges::all_of(tensors, [&](const Labelled& tensor) {
            return continues(tensor, runs.back(), label);
          }))
        runs.emplace_back();
      runs.back().push_back(label);
    }
    return runs;
  }

  static std::vector<Labels> runs_for(const Labels& rows, const Labels& columns,
                                      std::vector<Labels> batch) {
    batch.insert(batch.begin(), {columns, rows});
    return batch;
  }

  /// With a dimension for each run, the first one last.
  Tensor tensor_of(const Labelled& tensor, const std::vector<Labels>& runs) const {
    std::vector<i64> extents, strides;
    for (const Labels& run : runs) {
      extents.insert(extents.begin(), steps_.extent(run));
      strides.insert(strides.begin(), run.empty() ? 0 : tensor.stride(run.front()));
    }
    return {reinterpret_cast<const void*>(static_cast<std::uintptr_t>(tensor.placed.alignment)),
            tensor.placed.type, extents, strides};
  }

  GemmProblem problem_of(const Mapping& mapping, const Three& tensors) const {
    const std::vector<Labels> batch = batch_runs(mapping, tensors);
    return {tensor_of(tensors[0], runs_for(mapping.m, mapping.k, batch)),
            tensor_of(tensors[1], runs_for(mapping.k, mapping.n, batch)),
            tensor_of(tensors[2], runs_for(mapping.m, mapping.n, batch)), finish_.options};
  }

  double bytes_of(int tensor) const {
    return static_cast<double>(steps_.extent(given_.at(tensor).labels())) *
           size_of(tensor == 2 ? product_ : type_);
  }

  double overhead_us(const Mapping& mapping, const GemmProblem& problem) const {
    double us = 0;
    const double bytes_per_us = copied_bytes_per_us(steps_.device());
    for (int i = 0; i < 3; ++i) {
      const Tensor& tensor = *heddle::tensors_of(problem)[i];
      const double bytes = bytes_of(i);
      // The cost model knows nothing of the sectors that scattered elements waste.
      const i64 rows = from_end(tensor, 2), columns = from_end(tensor, 1),
                row_stride = tensor.strides.at(tensor.rank - 2),
                column_stride = tensor.strides.at(tensor.rank - 1);
      const bool scattered = rows * columns > 1 && row_stride != 1 && column_stride != 1;
      us += mapping.copied.at(i) ? copy_us(2 * bytes, steps_.device())
            : scattered          ? 16 * bytes / bytes_per_us
                                 : 0;
      // Nor of output rows that are shorter than a cache line, and apart.
      const i64 length = column_stride == 1 ? columns : rows,
                pitch = column_stride == 1 ? row_stride : column_stride;
      const double row_bytes = static_cast<double>(length) * size_of(tensor.type);
      const bool dense = pitch == length && rows * columns >= 4096;
      if (i == 2 && !mapping.copied[2] && !scattered && row_bytes < 128 && rows * columns > 1 &&
          !dense)
        us += 80 / std::max(row_bytes, 32.0) * bytes / bytes_per_us;
    }
    return us;
  }

  Steps& steps_;
  Three given_;
  DataType type_;
  const Finish& finish_;
  DataType product_ =
      holds_product(given_[2].placed.type, type_) ? given_[2].placed.type : sum_of(type_);
  Labels summed_ = without(given_[0].labels(), given_[2].labels());
  Labels rows_ = without(given_[2].labels(), given_[1].labels());
  Labels columns_ = without(without(given_[2].labels(), given_[0].labels()), rows_);
};

/// Of GEMMs with the same options. A copy often has its tensor's layout, so one comes up
/// repeatedly.
class GemmEstimates {
 public:
  explicit GemmEstimates(const DeviceInfo& device) : device_(device) {}

  double us_of(const GemmProblem& problem) {
    const auto [entry, is_new] =
        known_.try_emplace({key_of(problem.a), key_of(problem.b), key_of(problem.c)});
    if (is_new) entry->second = estimate_us(problem, device_);
    return entry->second;
  }

 private:
  using Numbers = decltype(Tensor::extents);
  using Key = std::tuple<const void*, DataType, Numbers, Numbers>;
  static Key key_of(const Tensor& tensor) {
    return {tensor.data, tensor.type, tensor.extents, tensor.strides};
  }

  const DeviceInfo& device_;
  std::map<std::array<Key, 3>, double> known_;
};

}  // namespace

void contract(Steps& steps, const Labelled& a, const Labelled& b, const Labelled& out,
              DataType type, const Finish& finish) {
  // The planner has more kernels for one way round than for the other.
  Contraction given(steps, {a, b, out}, type, finish), exchanged(steps, {b, a, out}, type, finish);
  struct Way {
    Contraction* contraction;
    Mapping mapping;
  };
  std::vector<Way> ways;
  for (Contraction* contraction : {&given, &exchanged}) {
    for (Mapping& mapping : contraction->mappings())
      ways.push_back({contraction, std::move(mapping)});
  }
  if (ways.empty())
    throw Error(
        "a scale or a bias cannot follow a label that both operands of the last product have");

  // To estimate a GEMM is to plan it, which is slow. In this order the search can end early.
  std::ranges::stable_sort(ways, {}, [](const Way& way) { return way.mapping.overhead_us; });
  GemmEstimates estimates(steps.device());
  const Way* best = &ways.front();
  double best_us = std::numeric_limits<double>::infinity();
  for (const Way& way : ways) {
    const auto& [contraction, mapping] = way;
    if (mapping.overhead_us + contraction->least_gemm_us() >= best_us) break;
    const double us = mapping.overhead_us + estimates.us_of(contraction->problem_of(mapping));
    if (us < best_us) best = &way, best_us = us;
  }
  best->contraction->lower(best->mapping);
}

}  // namespace heddle::planner
