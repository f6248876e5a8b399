// The geometry of gemm and ip, and the large tier.
#include <algorithm>
#include <numeric>

#include "harness/generating/drawing.h"
#include "problems/ops/defaults.h"
#include "problems/ops/signature.h"
#include "problems/ops/text/scalars.h"

namespace assay::drawing {
namespace {

struct Product {
  Index batch = 1, m = 1, n = 1, k = 1;
};

Product draw_product() {
  const auto sizes = [](Index m, Index n, Index k) {
    return Product{1, edge_size(m), edge_size(n), edge_size(k)};
  };
  const Index kind = between(1, 100);
  if (kind <= 45) return sizes(65, 65, 130);
  if (kind <= 62) return sizes(percent(50) ? 2 : 17, 521, 1025);  // Few rows: weights stream.
  if (kind <= 70) return sizes(521, 4, 257);
  if (kind <= 85) return sizes(8, 17, 8193);  // A small output and a long sum, which threads split.
  return sizes(385, 385, 769);
}

double effort_of(const Product& sizes) {
  const double m = sizes.m, n = sizes.n, k = sizes.k;
  return sizes.batch * (m * n * k + kElementEffort * (m * k + k * n + m * n));
}

std::vector<std::pair<Index*, Index>> growing(Product& sizes) {
  return {{&sizes.m, 64}, {&sizes.n, 64}, {&sizes.k, 96}};
}

void sometimes_empty(Product& sizes, const Scale& scale) {
  if (scale.tier == Tier::small && percent(6))
    *one_of({&sizes.batch, &sizes.m, &sizes.n, &sizes.k, &sizes.k, &sizes.k}) = 0;
}

void draw_storage(const StoredMatrix& matrix, Index batch, bool is_dense, bool is_output,
                  Index& leading, Index& stride) {
  leading = matrix.dense_leading();
  if (!is_dense && percent(60)) {
    leading = one_of({leading + 1, leading + between(2, 9), round_up(leading + 1, 16)});
    // Libraries have paths for rows a page apart, and may hold a stride in 16 bits.
    if (matrix.lines * batch <= 256 && percent(12))
      leading = round_up(leading, one_of<Index>({1024, 4096, 32768, 65536}));
  }
  stride = matrix.dense_stride(leading);
  if (batch < 2) return;
  const Index kind = between(1, 100);
  if (kind <= 18) {
    stride = 0;
  } else if (!is_dense && kind <= 45) {
    stride += between(1, 33);
  } else if (!is_dense && kind <= 55) {  // Batches interleave, as attention heads do.
    stride = leading;
    leading *= batch;
  } else if (!is_dense && kind <= 60 && !is_output) {
    stride = between(1, stride);
  }
}

// Just past where an offset in bytes, or in elements, stops fitting 32 bits.
Index draw_large_span(DataType type) {
  const Index past_bytes = (Index{1} << 35) / bits_of(type);
  return one_of({past_bytes, past_bytes, std::max(past_bytes, Index{1} << 31),
                 std::max(past_bytes, Index{1} << 32)});
}

void spread(Gemm& gemm, const ByRole<DataType>& types) {
  const auto spread_one = [&](const StoredMatrix& matrix, DataType type, Index& leading,
                              Index& stride) {
    const Index span = draw_large_span(type), slack = between(0, 17);
    if (gemm.batch > 1 && stride != 0 && (matrix.lines < 2 || percent(50))) {
      stride = std::max(ceil_div(span, gemm.batch - 1) + slack, matrix.dense_stride(leading));
      return true;
    }
    if (matrix.lines < 2) return false;
    leading = std::max(ceil_div(span, matrix.lines - 1) + slack, leading);
    if (stride != 0)
      stride = gemm.batch > 1 ? matrix.dense_leading() : matrix.dense_stride(leading);
    return true;
  };
  const ByRole<StoredMatrix> stored = stored_matrices(gemm);
  const Index role = between(0, 2);
  const bool done = role == 0   ? spread_one(stored.src, types.src, gemm.lda, gemm.stride_a)
                    : role == 1 ? spread_one(stored.wei, types.wei, gemm.ldb, gemm.stride_b)
                                : spread_one(stored.dst, types.dst, gemm.ldc, gemm.stride_c);
  if (!done) throw ProblemError("tier", "a matrix of one line cannot span 2^32 bytes");
}

}  // namespace

Gemm draw_gemm(const Pins& pins, const Scale& scale) {
  Product sizes = draw_product();
  sizes.batch = percent(60) ? 1 : 1 + edge_size(8);
  const auto pinned = [&] {
    return Product{pins.size("batch", sizes.batch), pins.size("m", sizes.m),
                   pins.size("n", sizes.n), pins.size("k", sizes.k)};
  };
  fit(scale, {.free = {&sizes.batch, &sizes.m, &sizes.n, &sizes.k}, .growing = growing(sizes)},
      [&] { return effort_of(pinned()); });
  sometimes_empty(sizes, scale);
  sizes = pinned();
  if (const Value* groups = pins.find("row_groups");
      groups != nullptr && *groups != Value::of_list({})) {
    const Dims rows = read_sizes("row_groups", *groups, 0);
    sizes.batch = 1;
    sizes.m = std::accumulate(rows.begin(), rows.end(), Index{0}, checked_add);
  }

  Gemm gemm{sizes.batch, sizes.m, sizes.n, sizes.k, percent(30), percent(40)};
  gemm.order = percent(72) ? Order::row : Order::col;
  const ByRole<StoredMatrix> stored = stored_matrices(gemm);
  const bool is_dense = percent(50);
  draw_storage(stored.src, gemm.batch, is_dense, false, gemm.lda, gemm.stride_a);
  draw_storage(stored.wei, gemm.batch, is_dense, false, gemm.ldb, gemm.stride_b);
  draw_storage(stored.dst, gemm.batch, is_dense, true, gemm.ldc, gemm.stride_c);
  if (percent(30))
    gemm.alpha = one_of({2.0F, 0.5F, -1.0F, 0.3F, -1.5F, 0.0F, 0.1F, 0.001F, 1.001F});
  if (percent(30)) gemm.beta = one_of({1.0F, 1.0F, 0.5F, -1.0F, 2.0F, 0.7F, 0.001F});
  return gemm;
}

InnerProduct draw_inner_product(const Pins& pins, const Scale& scale) {
  Product sizes = draw_product();
  const std::size_t least_rank = pins.find("input") != nullptr ? 1 : 0;
  const auto rank = weighted<std::size_t>({{62, least_rank}, {10, 1}, {20, 2}, {8, 3}});
  Dims input(pins.rank(rank));
  std::vector<Index*> free = {&sizes.m, &sizes.n, &sizes.k};
  for (Index& size : input) {
    size = edge_size(7);
    free.push_back(&size);
  }
  const auto pinned = [&] {
    InnerProduct ip{pins.size("batch", sizes.m), pins.size("ic", sizes.k),
                    pins.size("oc", sizes.n)};
    for (const Index size : input) ip.input.push_back(pins.size("input", size, ip.input.size()));
    return ip;
  };
  fit(scale, {.free = free, .growing = growing(sizes)}, [&] {
    const InnerProduct ip = pinned();
    return effort_of({1, ip.batch, ip.oc, checked_multiply(ip.ic, product(ip.input))});
  });
  sometimes_empty(sizes, scale);

  InnerProduct ip = pinned();
  if (ip.input.empty()) return ip;
  ip.layout = percent(55) ? Layout::channels_last : Layout::channels_first;
  ip.wei_layout = percent(55) ? Layout::channels_first : Layout::channels_last;
  return ip;
}

void enlarge(Problem& problem) {
  const ByRole<View> views = main_views(problem);
  if (element_count(views.src) == 0 || element_count(views.dst) == 0) {
    throw ProblemError("tier", "an empty tensor cannot span 2^32 bytes");
  }
  if (auto* gemm = std::get_if<Gemm>(&problem.geometry)) return spread(*gemm, problem.types);

  // The other operators have no strides of their own, so their tensors must really be that large.
  const Index bytes = std::max(bytes_of(problem.types.src, span(views.src)),
                               bytes_of(problem.types.dst, span(views.dst)));
  std::visit([&](auto& layer) { layer.batch *= (Index{1} << 32) / bytes + 1; }, problem.geometry);
}

}  // namespace assay::drawing
