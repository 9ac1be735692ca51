// What the command line and the suites ask for.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "heddle/conv.hpp"
#include "heddle/einsum.hpp"

namespace heddle::profiler {

struct GemmRequest {
  std::optional<std::int64_t> m{}, n{}, k{}, batch{};
  std::vector<int> group_m{}, group_k{};
  std::string dtype = "f16";  ///< a tensor's type, or tf32 or w4a16
  std::optional<DataType> b_dtype{};
  std::optional<DataType> out_dtype{};
  std::string layout = "nt";
  std::optional<std::int64_t> lda{}, ldb{}, ldc{};
  std::optional<std::int64_t> stride_a{}, stride_b{}, stride_c{};  ///< from batch to batch
  std::int64_t offset = 0;  ///< of every pointer from an aligned address, in elements
  bool scale = false;
  bool row_scale = false;
  bool bias = false;
  bool row_bias = false;
  bool residual = false;
  bool sparse = false;
  bool block_scales = false;
  std::string zero_points{};  ///< of u4: row if empty, or tensor or none
  std::optional<std::int64_t> group_size{};
  bool act_order = false;
  GemmOptions options{};  ///< all but its tensors and grouping
  PlanOptions plan{};

  const std::vector<int>& group_sizes() const { return group_m.empty() ? group_k : group_m; }
};

/// The problem with no memory behind it. Raises if the request is incomplete or contradictory.
GemmProblem shape_of(const GemmRequest& request);
/// The command line, with the options in one order and the defaults left out.
std::string to_string(const GemmRequest& request);

/// Its options, each after a space.
std::string to_string(const PlanOptions& options);

struct ConvRequest {
  std::vector<int> input{}, filter{}, pad{}, pad_after{}, stride{}, dilation{};
  ConvPass pass = ConvPass::forward;
  std::string layout = "nhwc";
  DataType dtype = DataType::f16;  ///< or tf32
  std::optional<DataType> out_dtype{};
  bool scale = false;
  bool bias = false;
  bool residual = false;
  ConvOptions options{};  ///< all but its axes and tensors
  PlanOptions plan{};
};

ConvPass parse_pass(std::string_view text);
/// With packed tensors and no memory.
ConvProblem shape_of(const ConvRequest& request);
std::string to_string(const ConvRequest& request);

/// An einsum, or if it has an order, a permute.
struct EinsumRequest {
  std::string expression{};
  std::map<char, std::int64_t> extents{};
  std::vector<int> lengths{}, order{};
  DataType dtype = DataType::f16;
  std::optional<DataType> out_dtype{};
};

/// With packed tensors and no memory. A permute is the einsum that does the same.
EinsumProblem shape_of(const EinsumRequest& request);
std::string to_string(const EinsumRequest& request);

/// What any command takes.
struct Settings {
  std::string target{};  ///< empty for the default device
  bool baseline = false;
  bool tune = false;
  std::size_t tune_limit = 0;
  std::size_t sweep = 0;
  bool explain = false;
  bool json = false;
  bool compile_only = false;
  std::string csv{};
  std::string report{};
  std::string emit{};
};

struct Job {
  GemmRequest gemm{};
  Settings settings{};
  std::string origin{};  ///< "file:line: " for a line of a suite
  // One of these may stand in place of the GEMM.
  std::optional<EinsumRequest> einsum{};
  std::optional<ConvRequest> conv{};
  std::int64_t count = 1;  ///< how often a workload has it, and so its weight in the summary
};

}  // namespace heddle::profiler
