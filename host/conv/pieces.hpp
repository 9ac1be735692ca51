// A convolution as GEMMs over windows, wherever its tensors lie.
#pragma once

#include "heddle/op/conv_setup.hpp"
#include "permute/lowering.hpp"
#include "planner/normal_form.hpp"

namespace heddle::planner {

inline i64 places_in(const Window& window) {
  i64 count = window.images.value();
  for (const WindowAxis& axis : window.axes) count *= axis.places.value();
  return count;
}
/// One GEMM, with the residual under the output's window.
struct Piece : ConvPiece {
  WindowedTensor residual{};
  i64 first_line = 0;
};

/// Whichever of x, w and y a pass gives the role.
enum class Role { patches, filters, pixels };

struct PlacedConv {
  ConvShape shape;
  Placed x, w, y, residual;
  ConvTensor residual_layout;  ///< of which only the strides count
  /// Along each axis of x, whether its stride steps over one readable element each time.
  std::array<bool, Window::max_rank> halved{};
  const GemmOptions* options = nullptr;

  bool of_weights() const { return shape.pass == ConvPass::backward_weight; }
  Role output() const { return of_weights() ? Role::filters : Role::pixels; }
  ConvTensor& layout(Role role);
  Placed& placed(Role role);
  const Placed& placed(Role role) const { return const_cast<PlacedConv*>(this)->placed(role); }

  /// Each fits one launch.
  std::vector<Piece> pieces() const;
  /// As simple as the strides allow. If `batches_images`, it is null unless no window is left.
  std::optional<NormalGemm> gemm_of(const Piece& whole, bool batches_images = false) const;
  /// With no extents and no strides.
  static Matrix matrix_at(const Placed& placed, i64 offset);
};

}  // namespace heddle::planner
