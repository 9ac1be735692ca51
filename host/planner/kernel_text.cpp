#include "planner/kernel_text.hpp"

#include <fmt/core.h>

#include <array>

#include "heddle/tensor.hpp"

namespace heddle::planner {
namespace {

template <class Enum, std::size_t Count>
std::string_view lookup(Enum value, const std::string_view (&names)[Count]) {
  return names[static_cast<std::size_t>(value)];
}

std::string text_of(UnitStride unit) {
  return fmt::format("UnitStride::{}", lookup(unit, {"column", "row", "neither"}));
}

std::string text_of(const TermForm& form) {
  return form.present ? fmt::format("{{true, {}, {}, {}, {}}}", planner::text_of(form.number),
                                    text_of(form.unit), form.batched, planner::text_of(form.window))
                      : "{}";
}

}  // namespace

std::string_view name_of(LoaderKind loader) {
  return lookup(loader, {"automatic", "copy", "buffer", "tma"});
}

std::string text_of(Number number) { return fmt::format("Number::{}", heddle::name_of(number)); }

std::string text_of(const WindowForm& form) {
  if (form.kind == WindowKind::none) return "{}";
  return fmt::format("WindowForm{{WindowKind::{}, {}, {}}}",
                     lookup(form.kind, {"none", "patches", "filters", "pixels"}), form.rank,
                     form.transposed);
}

std::string text_of(const MatrixForm& form) {
  return fmt::format("MatrixForm{{{}, {}, {}, {}}}", text_of(form.number), text_of(form.unit),
                     text_of(form.window), text_of(form.side_window));
}

std::string text_of(const CodingForm& form) {
  return fmt::format(
      "CodingForm{{Coding::{}, {}, {}}}",
      lookup(form.kind, {"none", "block_scales", "zero_points", "group_scales", "sparse", "terms"}),
      form.a_block, form.b_block);
}

std::string text_of(const EpilogueForm& form) {
  return fmt::format(
      "EpilogueForm{{.scaled = {}, .column_scale = {}, .row_scale = {},\n"
      "                 .adds_output = {}, .column_bias = {}, .row_bias = {},\n"
      "                 .activation = Activation::{}, .residual = {}, .exchanged = {},\n"
      "                 .staged = {}}}",
      form.scaled, text_of(form.column_scale), text_of(form.row_scale), form.adds_output,
      text_of(form.column_bias), text_of(form.row_bias),
      lookup(form.activation, {"none", "relu", "relu6", "gelu", "gelu_tanh", "silu"}),
      text_of(form.residual), form.exchanged, form.staged);
}

std::string text_of(const Config& c) {
  return fmt::format(
      "Config{{.tile = {{{}, {}, {}}}, .waves = {{{}, {}}}, .stages = {}, .cluster = {{{}, {}}},\n"
      "           .atom = AtomKind::{}, .loader = LoaderKind::{}, .align = {{{}, {}, {}}}, .split "
      "= "
      "{},\n"
      "           .reduction = Reduction::{}, .blocks_per_processor = {}, .mfma_side = {},\n"
      "           .grouping = Grouping::{}, .f16_sums = {}, .flush_subnormals = {},\n"
      "           .columns = {}, .tf32 = {}, .fast_fp8_sums = {}}}",
      c.tile.m, c.tile.n, c.tile.k, c.waves.m, c.waves.n, c.stages, c.cluster.m, c.cluster.n,
      heddle::name_of(c.atom), name_of(c.loader), c.align.a, c.align.b, c.align.c, c.split,
      lookup(c.reduction, {"workspace", "cluster"}), c.blocks_per_processor, c.mfma_side,
      lookup(c.grouping, {"none", "m", "k"}), c.f16_sums, c.flush_subnormals, c.columns, c.tf32,
      c.fast_fp8_sums);
}

KernelSource instantiate(std::string name, std::string_view header, std::string_view kernel,
                         std::string_view arguments, std::string_view functor) {
  // The line marks make the compiler's messages count the user's own lines.
  const std::string users =
      functor.empty() ? ""
                      : fmt::format("#line 1 \"functor\"\n{}\n\n#line 1 \"kernel\"\n", functor);
  return {std::move(name),
          fmt::format("#include \"heddle/kernel/{}.hpp\"\n\n{}namespace heddle {{\nusing Instance "
                      "= {}<\n    {}{}>;\n}}\nusing Kernel = heddle::Instance;\n",
                      header, users, kernel, arguments, functor.empty() ? "" : ", ::Functor")};
}

}  // namespace heddle::planner
