#include "optimized/cpu/packing/copier.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

namespace assay::optimized {
namespace {

// The terms of a dequantised chunk, in the source's own order, pass through a buffer on the stack.
constexpr Index kWidestChunk = 256, kNarrowChunk = 64;

constexpr Index lines_at_once(Index lanes) { return lanes <= kNarrowChunk ? 128 : 32; }
constexpr Index terms_pitch(Index lanes, bool transposes) {
  return round_up(transposes ? lines_at_once(lanes) : lanes, kMostLanes) + kMostLanes;
}

using Terms = std::array<std::int32_t, kWidestChunk * terms_pitch(kWidestChunk, true)>;

}  // namespace

Dims chunk_widths(Index widest, const Dims& lengths) {
  Dims widths;
  for (const Index length : lengths) {
    if (length >= widest) widths.push_back(widest);
    if (length % widest != 0) widths.push_back(length % widest);
  }
  std::sort(widths.begin(), widths.end(), std::greater());
  widths.erase(std::unique(widths.begin(), widths.end()), widths.end());
  return widths;
}

Dims any_widths(Index widest) { return chunk_widths(widest, {widest, kFewestLanes, 1}); }

CopySource source_of(const Factor& factor, void* const* tensors, FactorOffsets at) {
  const void* const zero_points = factor.zero_point ? tensors[factor.zero_point->tensor] : nullptr;
  return {data_of(factor, tensors), static_cast<const std::int32_t*>(zero_points), tensors, at};
}

Copier::Copier(KernelLibrary& library, const CopySpec& spec, const Dims& widths, bool whole_vectors,
               const Factor* factor)
    : spec_(spec), source_bytes_(size_of(spec.from)) {
  if (factor != nullptr && factor->dequantisation) {
    FactorOffsets lane{spec.source.lane, spec.zero_point->lane},
        line{spec.source.line, spec.zero_point->line};
    if (spec.transposes()) std::swap(lane, line);
    dequantiser_.emplace(library, *factor, lane, line);
  }
  for (const Index width : widths) {
    CopySpec piece = spec;
    piece.lanes = static_cast<int>(width);
    piece.stored_lanes = static_cast<int>(whole_vectors ? round_up(width, library.lanes()) : width);
    if (spec.to_chunk == 0) {
      piece.source.chunk = width * spec.source.lane;
      piece.to_chunk = width * spec.to_bytes * spec.together;
    }
    if (piece.zero_point) piece.zero_point->chunk = width * piece.zero_point->lane;
    const CopyLoop step{1, piece.source.chunk, piece.to_chunk,
                        piece.zero_point ? piece.zero_point->chunk : 0};
    if (dequantiser_) {
      const Index pitch = terms_pitch(width, spec.transposes());
      piece.from = dequantiser_->output_type();
      piece.source = {.lane = spec.transposes() ? pitch : 1, .line = spec.transposes() ? 1 : pitch};
      piece.zero_point.reset();
    }
    pieces_.push_back({width, step, library.kernel(piece)});
  }
}

void Copier::copy_dequantised(const Piece& piece, const CopySource& source, std::byte* target,
                              Index lines) const {
  alignas(64) Terms terms;
  auto* const bytes = reinterpret_cast<std::byte*>(terms.data());
  const bool transposes = spec_.transposes();
  const CopyLoop line{.source = spec_.source.line, .sides = spec_.zero_point->line};
  for (Index done = 0; done < lines; done += lines_at_once(piece.lanes)) {
    const Index count = std::min(lines_at_once(piece.lanes), lines - done);
    dequantiser_->run(source.tensors, source.moved(line, done).at, transposes ? count : piece.lanes,
                      transposes ? piece.lanes : count, bytes,
                      4 * terms_pitch(piece.lanes, transposes));
    piece.kernel(bytes, target + done / spec_.together * spec_.to_line, count, 1, nullptr);
  }
}

void Copier::copy(CopySource source, std::byte* target, Index lanes, Index lines) const {
  for (const Piece& piece : pieces_) {
    for (Index left = lanes / piece.lanes; left > 0;) {
      // A transposing kernel follows its few source runs to their ends before it takes others.
      const Index chunks = spec_.transposes() || dequantiser_ ? 1 : left;
      if (dequantiser_) {
        copy_dequantised(piece, source, target, lines);
      } else {
        piece.kernel(source.data + source.at.element * source_bytes_, target, lines, chunks,
                     spec_.zero_point ? source.zero_points + source.at.sides : nullptr);
      }
      source = source.moved(piece.step, chunks);
      target += chunks * piece.step.target;
      left -= chunks;
    }
    lanes %= piece.lanes;
  }
}

void Copier::copy(const CopySource& source, std::byte* target, Index lanes, Index lines,
                  std::span<const CopyLoop> loops) const {
  for (; !loops.empty(); loops = loops.subspan(1)) {
    const CopyLoop& loop = loops.front();
    const bool continues = loop.source == lines * spec_.source.line &&
                           loop.target * spec_.together == lines * spec_.to_line &&
                           loop.sides == lines * (spec_.zero_point ? spec_.zero_point->line : 0);
    if (loop.count != 1 && !continues) break;
    lines *= loop.count;
  }
  if (loops.empty()) return copy(source, target, lanes, lines);
  const CopyLoop& loop = loops.back();
  for (Index i = 0; i < loop.count; ++i)
    copy(source.moved(loop, i), target + i * loop.target, lanes, lines,
         loops.first(loops.size() - 1));
}

}  // namespace assay::optimized
