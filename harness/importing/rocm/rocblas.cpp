// Both libraries are column-major. The same memory, read by rows, is the product of B and A: so
// their B is our A, their M our n, and a vector along M is one value for each channel.
#include "harness/importing/rocm/rocblas.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/importing/formats.h"
#include "harness/importing/matrix_product.h"
#include "harness/importing/side_tensors.h"
#include "problems/ops/text/scalars.h"

namespace assay::importing {

const FlagList kBlasFlags = {
    "function/f/rocblas_function precision/r m/M/sizem n/N/sizen k/K/sizek transA/transposeA "
    "transB/transposeB lda ldb ldc ldd lde stride_a stride_b stride_c stride_d stride_e alpha beta "
    "alphai betai batch_count/batch a_type b_type c_type d_type compute_type scale_type bias_type "
    "aux_type compute_input_typeA compute_input_typeB bias_source activation_type activation_arg1 "
    "activation_arg2 scaleA scaleB flags math_mode initialization iters/i cold_iters/j algo "
    "algo_method api_method solution_index solution_Index requested_solution device workspace "
    "user_allocated_workspace flush_memory_size flush_batch_count rotating splitk wgm threads "
    "streams atomics_mode api name category skip_slow_solution_ratio call_count",
    "verify/v/norm_check test/t/unit_check atomics_allowed atomics_not_allowed outofplace fortran "
    "any_stride c_equal_d log_function_name log_datatype bias_vector grouped_gemm gradient use_e "
    "scaleAlpha_vector scaleC scaleD scaleE amaxScaleA amaxScaleB amaxD swizzleA swizzleB "
    "print_kernel_info use_gpu_timer use_user_args flush"};

namespace {

struct Function {
  bool is_batched = false, is_strided = false, is_mixed = false, is_lt = false;
  std::string precision;
};

std::optional<Function> function_of(const Arguments& arguments, BlasSource source) {
  std::string word =
      arguments.text("function", source == BlasSource::hipblaslt_bench ? "matmul" : "");
  if (word.empty()) throw Malformed("the function is missing");
  if (word == "matmul")
    return Function{true, true, true, true, arguments.text("precision", "f16_r")};
  if (!contains(word, "gemm")) return std::nullopt;
  Function function{.precision = arguments.text("precision", "f32_r")};
  if (word.starts_with("rocblas_")) word.erase(0, word.find('_') + 1);
  if (word.find("gemm") == 1) function.precision = std::exchange(word, word.substr(1)).substr(0, 1);
  if (word.ends_with("_64")) word.resize(word.size() - 3);
  function.is_mixed = word.ends_with("_ex");
  if (!is_one_of(word.substr(0, word.size() - (function.is_mixed ? 3 : 0)),
                 "gemm gemm_batched gemm_strided_batched")) {
    throw Unsupported(fmt::format("the function {} is not read", excerpt(word)));
  }
  function.is_batched = contains(word, "batched");
  function.is_strided = contains(word, "strided");
  return function;
}

std::string type_of(const std::string& word, const Function& function, Draft& draft) {
  static const std::pair<std::string_view, std::string_view> kTypes[] = {
      {"f32_r s", "f32"},
      {"f16_r h", "f16"},
      {"bf16_r", "bf16"},
      {"i8_r", "s8"},
      {"u8_r", "u8"},
      {"i32_r", "s32"},
      {"f4_r", "f4_e2m1"},
      {"f8_fnuz_r", "f8_e4m3_fnuz"},
      {"bf8_fnuz_r", "f8_e5m2_fnuz"}};
  if (is_one_of(word, "f8_r bf8_r")) {
    draft.notes.emplace_back(function.is_lt
                                 ? "hipBLASLt's f8_r and bf8_r are read as OCP's types; if they "
                                   "ran on gfx94x as the fnuz ones, add _fnuz to their names"
                                 : "rocBLAS's f8_r and bf8_r are read as gfx94x's fnuz types; for "
                                   "a later GPU, take _fnuz off their names");
    return std::string(word == "f8_r" ? "f8_e4m3" : "f8_e5m2") + (function.is_lt ? "" : "_fnuz");
  }
  if (is_one_of(word, "d f64_r")) throw Unsupported("there is no type 'f64'");
  if (is_one_of(word, "c z") || word.ends_with("_c"))
    throw Unsupported("there are no complex types");
  for (const auto& [spellings, type] : kTypes) {
    if (is_one_of(word, spellings)) return std::string(type);
  }
  if (parse_data_type(word)) return word;
  throw Unsupported("there is no type " + excerpt(word));
}

struct Types {
  std::string a, b, d, compute;
};

void set_compute(Draft& draft, const Arguments& arguments, const Function& function,
                 const Types& types) {
  const std::string& compute = types.compute;
  if (compute == "xf32_r" || compute == "x" || (types.a == "f32" && arguments.is_on("math_mode"))) {
    draft.set("compute", "tf32");
  } else if (is_one_of(compute, "f32_bf16_r f32_fast_bf16_r f32_f16_r f32_fast_f16_r")) {
    draft.set("compute", contains(compute, "bf16") ? "bf16" : "f16");
  } else if (is_one_of(compute, "f16_r h")) {
    draft.sums_in_f16 = true;
  } else if (function.is_mixed && !is_one_of(compute, "f32_r s i32_r")) {
    throw Unsupported(fmt::format("the sum is formed in {}", excerpt(compute)));
  }
  const auto input = [&](const char* key, const std::string& stored) {
    const std::string word = arguments.text(key);
    return is_one_of(word, " default invalid non-supported") ? stored
                                                             : type_of(word, function, draft);
  };
  const std::string a = input("compute_input_typeA", types.a),
                    b = input("compute_input_typeB", types.b);
  if (a != types.a || b != types.b) draft.set("compute", b + ":" + a);
}

Types set_types(Draft& draft, const Arguments& arguments, const Function& function,
                BlasSource source) {
  const auto type = [&](std::string_view key) {
    const bool is_own = function.is_mixed || source == BlasSource::test_file;
    return type_of(is_own ? arguments.text(key, function.precision) : function.precision, function,
                   draft);
  };
  // The bench programs give each type that is left out the precision.
  const bool is_like_c =
      !arguments.has("d_type") && (source == BlasSource::log || source == BlasSource::test_file);
  Types types = {type("a_type"), type("b_type"), type(is_like_c ? "c_type" : "d_type")};
  draft.set_types(types.b, types.a, types.d);
  if (arguments.number("beta", 0) != 0 && type("c_type") != types.d) {
    throw Unsupported("C and D have different types");
  }
  types.compute = function.is_mixed  ? arguments.text("compute_type",
                                                     function.is_lt ? "f32_r" : function.precision)
                  : types.d == "f16" ? "f16_r"
                                     : "";
  if (types.compute.starts_with("c_")) types.compute.erase(0, 2);
  set_compute(draft, arguments, function, types);
  return types;
}

bool is_transposed(const Arguments& arguments, std::string_view key) {
  const std::string word = arguments.text(key, "n");
  if (!is_one_of(word, "n t c")) throw Malformed(fmt::format("{} must be N, T or C", key));
  return word != "n";
}

void set_matrices(Draft& draft, const Arguments& arguments, const Function& function,
                  BlasSource source) {
  const Index m = arguments.size("m", 128), n = arguments.size("n", 128),
              k = arguments.size("k", 128);
  const Index batch = function.is_batched ? arguments.size("batch_count", 1) : 1;
  const bool trans_a = is_transposed(arguments, "transA"),
             trans_b = is_transposed(arguments, "transB");
  draft.set("op", "gemm").set("batch", batch).set("m", n).set("n", m).set("k", k);
  draft.set("trans_a", trans_b).set("trans_b", trans_a);

  // rocblas-bench has fixed defaults, whatever the sizes. Test files write 0 or -1 for "dense".
  const bool has_defaults = source == BlasSource::rocblas_bench;
  const auto given = [&](const std::string& key) {
    return arguments.has(key) && (source != BlasSource::test_file || arguments.number(key, 0) > 0);
  };
  const auto set_matrix = [&](const std::string& theirs, const std::string& ours, Index rows,
                              Index columns) {
    const std::string ld = "ld" + theirs, stride_key = "stride_" + theirs;
    const Index leading = std::max({given(ld)      ? arguments.size(ld, 0)
                                    : has_defaults ? 128
                                                   : 0,
                                    rows, Index{1}});
    draft.set("ld" + ours, leading);
    if (!function.is_strided || batch <= 1 || (!given(stride_key) && !has_defaults)) return;
    Index stride = arguments.size(stride_key, 16384);
    const Index dense = checked_multiply(leading, columns);
    const bool is_raised =
        source == BlasSource::hipblaslt_bench || (ours == "c" && source != BlasSource::log);
    if (is_raised && stride < dense && !arguments.is_on("any_stride")) {
      stride = dense;
      if (ours != "c")
        draft.notes.emplace_back(
            "without --any_stride, hipblaslt-bench raises a stride that shares or overlaps "
            "matrices to a dense one");
    }
    if (ours == "c" && stride == 0) throw Unsupported("the batches of the result overlap");
    draft.set("stride_" + ours, stride);
  };
  set_matrix("a", "b", trans_a ? k : m, trans_a ? m : k);
  set_matrix("b", "a", trans_b ? n : k, trans_b ? k : n);
  set_matrix(function.is_mixed && given("ldd") ? "d" : "c", "c", m, n);
  if (function.is_mixed && given("ldc") && given("ldd") && arguments.number("beta", 0) != 0 &&
      arguments.text("ldc") != arguments.text("ldd")) {
    draft.notes.emplace_back("C and D lie differently in memory; both take the layout of D");
  }
}

// 2 and 8 choose among equal kernels; 4 and 16 choose gfx90a's alternate f16 kernels.
void set_gemm_flags(Draft& draft, const Arguments& arguments, const Types& types) {
  static const std::pair<std::string_view, Index> kNames[] = {{"use_cu_efficiency", 2},
                                                              {"fp16_alt_impl", 4},
                                                              {"check_solution_index", 8},
                                                              {"fp16_alt_impl_rnz", 16},
                                                              {"stochastic_rounding", 32}};
  if (!arguments.is_on("flags")) return;
  const std::string word = arguments.text("flags");
  const auto* named =
      std::ranges::find_if(kNames, [&](const auto& one) { return word.ends_with(one.first); });
  const Index flags = named != std::end(kNames)                           ? named->second
                      : word.find_first_not_of("0123456789") == word.npos ? read_size("flags", word)
                                                                          : 1;
  if ((flags & ~Index{2 | 4 | 8 | 16 | 32}) != 0)
    throw Unsupported("the gemm flags change the arithmetic");
  if ((flags & (4 | 16)) != 0 && types.a == "f16" && !draft.sums_in_f16)
    draft.set("compute", "bf16");
  if ((flags & 32) != 0) draft.set("rounding", "stochastic");
}

// `axis` is the one of the result that the matrix gives.
Value scale_of(Draft& draft, const std::string& mode, std::string_view axis, bool is_batched) {
  if (is_one_of(mode, "s 1 true")) return Value::of_text("tensor");
  if (is_one_of(mode, "v 2"))
    return axis == "n" ? Value::of_text("channel") : side_tensor("", per_of({{"m", 1}}));
  if (!is_one_of(mode, "b 3 4 5 6 1001"))
    throw Unsupported("there is no scale of the mode " + excerpt(mode));
  if (mode == "1001") draft.notes.emplace_back(kOtherLayout);
  const Value scale = side_tensor(is_one_of(mode, "5 6") ? "f8_e4m3" : "e8m0",
                                  per_of({{axis, 1}, {"k", is_one_of(mode, "4 6") ? 16 : 32}}));
  return is_batched ? for_each_batch(scale) : scale;
}

void set_scales(Draft& draft, const Arguments& arguments) {
  const bool is_batched = arguments.size("batch_count", 1) > 1;
  if (arguments.is_on("scaleA"))
    draft.set_quantity("scales", "wei", scale_of(draft, arguments.text("scaleA"), "n", is_batched));
  if (arguments.is_on("scaleB"))
    draft.set_quantity("scales", "src", scale_of(draft, arguments.text("scaleB"), "m", is_batched));
  if (arguments.is_on("scaleD")) draft.set_quantity("scales", "dst", Value::of_text("tensor"));
  if (!arguments.is_on("scaleAlpha_vector")) return;
  if (arguments.is_on("scaleA")) {
    if (!is_one_of(arguments.text("scaleA"), "s 1 true v 2"))
      throw Unsupported("scaleAlpha_vector comes with blocks of scaleA");
    draft.notes.emplace_back("scaleAlpha_vector and scaleA become one scale for each channel");
  }
  draft.set_quantity("scales", "wei", Value::of_text("channel"));
}

std::string default_bias_type(const Types& types) {
  const auto is_tiny = [](const std::string& type) {
    return type.starts_with("f8") || type.starts_with("f4");
  };
  if (types.compute == "i32_r") return "s32";
  if (types.compute == "xf32_r" || types.compute == "x") return "f32";
  if (!is_tiny(types.a) || !is_tiny(types.b)) return types.d;
  return is_one_of(types.d, "f32 bf16") ? "bf16" : "f16";
}

void set_epilogue(Draft& draft, const Arguments& arguments, const Function& function,
                  const Types& types) {
  for (const char* key : {"gradient", "use_e", "scaleC", "scaleE", "amaxScaleA", "amaxScaleB",
                          "amaxD", "alphai", "betai"}) {
    if (arguments.is_on(key)) throw Unsupported(fmt::format("{} changes the arithmetic", key));
  }
  if (arguments.is_on("swizzleA") || arguments.is_on("swizzleB")) {
    draft.notes.emplace_back(kOtherLayout);
  }
  if (arguments.is_on("bias_vector")) {
    const std::string type = arguments.text("bias_type", "default");
    draft.set("bias",
              type == "default" ? default_bias_type(types) : type_of(type, function, draft));
  }
  const std::string activation = arguments.text("activation_type", "none");
  if (activation == "none") return;
  if (!is_one_of(activation, "relu gelu swish sigmoid") ||
      (activation == "relu" && arguments.number("activation_arg1", 0) != 0)) {
    throw Unsupported("there is no post-op for the activation " + excerpt(activation));
  }
  draft.add_post_op(Value::of_text(activation == "gelu" ? "gelu_tanh" : activation));
}

std::optional<Call> find_call(std::string_view line) {
  for (const char* program : {"rocblas-bench", "hipblaslt-bench"}) {
    if (const auto command = from_program(line, program)) return Call{std::string(*command)};
  }
  if (line.starts_with("-f gemm") || line.starts_with("--function gemm"))
    return Call{std::string(line)};
  return std::nullopt;
}

void read_call(std::string_view call, const Location& location, Collection& collection) {
  const bool is_lt = call.starts_with("hipblaslt-bench");
  for (const Words& words : runs_of(is_lt ? "hipblaslt-bench" : "rocblas-bench", call)) {
    if (words.empty() || (!words[0].starts_with('-') && !has_flag(words, kBlasFlags)))
      continue;  // Prose.

    // Other functions have flags of their own, so they are told apart before any is read.
    const auto names_product = [](const std::string& word) { return contains(word, "gemm"); };
    if (!is_lt && std::none_of(words.begin(), words.end(), names_product)) continue;
    const Arguments arguments = read_flags(words, 0, kBlasFlags);
    const std::size_t groups = arguments.is_on("grouped_gemm")
                                   ? std::max({arguments.repeats("m"), arguments.repeats("n"),
                                               arguments.repeats("k"), std::size_t{1}})
                                   : 1;
    std::vector<Draft> products;
    for (std::size_t i = 0; i < groups; ++i) {
      auto draft = blas_draft(groups > 1 ? arguments.nth(i, groups) : arguments,
                              is_lt ? BlasSource::hipblaslt_bench : BlasSource::rocblas_bench);
      if (draft) products.push_back(std::move(*draft));
    }
    for (Draft& draft : join_groups(std::move(products)))
      collection.add(std::move(draft), location);
  }
}

bool looks_cut(std::string_view call) {
  return stops_before(call, "-f -r --transposeA --transposeB -m -n -k --alpha --lda ",
                      contains(call, "batched") ? "--batch" : "--ldc ") ||
         stops_before(call, "-f --transposeA --transposeB -m -n -k --alpha --a_type ",
                      "--flags ") ||
         stops_before(call, "--api_method -m ", "--compute_type ");
}

}  // namespace

std::optional<Draft> blas_draft(const Arguments& arguments, BlasSource source) {
  const std::optional<Function> function = function_of(arguments, source);
  if (!function) return std::nullopt;
  Draft draft;
  const Types types = set_types(draft, arguments, *function, source);
  set_matrices(draft, arguments, *function, source);
  set_gemm_flags(draft, arguments, types);
  set_scales(draft, arguments);
  set_epilogue(draft, arguments, *function, types);
  for (const auto& [key, fallback] : {std::pair{"alpha", 1.0F}, {"beta", 0.0F}}) {
    const float number = arguments.number(key, fallback);
    draft.fields.set(key, Value::of_real(number));
    if (source != BlasSource::log || function->is_lt || number != 2) continue;
    draft.notes.emplace_back("rocBLAS logs any alpha or beta but 0, 1 and -1 as 2; it stays 2");
  }
  return draft;
}

LineFormat rocblas_command_lines() { return {find_call, read_call, looks_cut}; }

}  // namespace assay::importing
