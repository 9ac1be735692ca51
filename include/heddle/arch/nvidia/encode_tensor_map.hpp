// Turns a TensorMapSpec into the driver's encoding. Host code, for any compiler.
#pragma once

#include <cuda.h>

#include <string>

#include "heddle/arch/error.hpp"
#include "heddle/arch/tensor_map.hpp"

namespace heddle::nvidia {

/// Callers look the driver's functions up at run time, so that nothing links the driver.
struct MapEncoders {
  decltype(&cuTensorMapEncodeTiled) tiled;
  decltype(&cuTensorMapEncodeIm2col) im2col;
};

/// The calling thread must have a current context. It is cold since optimising its messages would
/// add to the compile time of every device op.
[[gnu::cold]] inline TensorMap encode_tensor_map(const MapEncoders& encoders,
                                                 const TensorMapSpec& spec) {
  // The driver numbers each of these options by its place in the list.
  const auto option = [](const char* what, int bytes, const int (&choices)[4]) {
    for (int place = 0; place < 4; ++place) {
      if (choices[place] == bytes) return place;
    }
    throw Error(std::string("a tensor map cannot have ") + what + " of " + std::to_string(bytes) +
                " bytes");
  };
  constexpr CUtensorMapDataType types[] = {
      CU_TENSOR_MAP_DATA_TYPE_UINT8, CU_TENSOR_MAP_DATA_TYPE_UINT16, CU_TENSOR_MAP_DATA_TYPE_UINT32,
      CU_TENSOR_MAP_DATA_TYPE_UINT64};
  const CUtensorMapDataType type =
      spec.rounds_to_tf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                          : types[option("elements", spec.element_bytes, {1, 2, 4, 8})];
  const auto swizzle =
      static_cast<CUtensorMapSwizzle>(option("a swizzle", spec.swizzle_bytes, {0, 32, 64, 128}));
  constexpr auto promotion = CU_TENSOR_MAP_L2_PROMOTION_L2_128B;

  // The driver's integers are the unsigned kinds of the spec's.
  const auto* extents = reinterpret_cast<const cuuint64_t*>(spec.extents);
  const auto* strides = reinterpret_cast<const cuuint64_t*>(spec.stride_bytes);
  const auto* box = reinterpret_cast<const cuuint32_t*>(spec.box);
  const auto* steps = reinterpret_cast<const cuuint32_t*>(spec.steps);
  CUtensorMap map;
  const auto rank = static_cast<cuuint32_t>(spec.rank);
  void* base = const_cast<void*>(spec.base);
  const CUresult status =
      spec.im2col
          ? encoders.im2col(&map, type, rank, base, extents, strides + 1, spec.lower, spec.upper,
                            box[0], box[1], steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
                            promotion, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)
          : encoders.tiled(&map, type, rank, base, extents, strides + 1, box, steps,
                           CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle, promotion,
                           CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status == CUDA_SUCCESS) return __builtin_bit_cast(TensorMap, map);

  std::string message =
      "the CUDA driver refused a tensor map (error " + std::to_string(status) + ")";
  for (int i = 0; i < spec.rank && i < TensorMapSpec::max_rank; ++i) {
    message +=
        "; extent " + std::to_string(spec.extents[i]) + ", box " + std::to_string(spec.box[i]);
    if (i > 0) message += ", stride " + std::to_string(spec.stride_bytes[i]) + " bytes";
  }
  throw Error(message);
}

}  // namespace heddle::nvidia
