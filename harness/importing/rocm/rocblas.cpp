// Both libraries are column-major. The same memory, read by rows, is the product of B and A: so
// their B is our A, their M our n, and a vector along M is one value for each channel.
#include "harness/importing/rocm/rocblas.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "harness/importing/formats.h"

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

std::string type_of(const std::string& word, Draft& draft) {
  static const std::pair<std::string_view, std::string_view> kTypes[] = {
      {"f32_r s", "f32"},
      {"f16_r h", "f16"},
      {"bf16_r", "bf16"},
      {"i8_r", "s8"},
      {"u8_r", "u8"},
      {"i32_r", "s32"},
      {"f8_r f8_fnuz_r", "f8_e4m3_fnuz"},
      {"bf8_r bf8_fnuz_r", "f8_e5m2_fnuz"}};
  if (is_one_of(word, "f8_r bf8_r")) {
    draft.notes.emplace_back(
        "f8_r and bf8_r are read as gfx942's fnuz types; for a later GPU, "
        "take _fnuz off their names");
  }
  for (const auto& [spellings, type] : kTypes) {
    if (is_one_of(word, spellings)) return std::string(type);
  }
  if (parse_data_type(word)) return word;
  throw Unsupported("there is no type " + excerpt(word));
}

// Returns the result's type.
std::string set_types(Draft& draft, const Arguments& arguments, const Function& function,
                      BlasSource source) {
  const auto type = [&](std::string_view key) {
    const bool is_own = function.is_mixed || source == BlasSource::test_file;
    return type_of(is_own ? arguments.text(key, function.precision) : function.precision, draft);
  };
  const std::string a = type("a_type"), b = type("b_type");
  std::string d = type(arguments.has("d_type") ? "d_type" : "c_type");
  draft.set_types(b, a, d);
  if (arguments.number("beta", 0) != 0 && type("c_type") != d) {
    throw Unsupported("C and D have different types");
  }
  if (a == "f32" && arguments.is_on("math_mode")) draft.set("compute", "tf32");
  if (!function.is_mixed) {
    if (d == "f16")
      draft.notes.emplace_back("hgemm may sum in f16, but is judged as summing in f32");
    return d;
  }
  std::string compute =
      arguments.text("compute_type", function.is_lt ? "f32_r" : function.precision);
  if (compute.starts_with("c_")) compute.erase(0, 2);
  if (compute == "xf32_r") {
    draft.set("compute", "tf32");
  } else if (is_one_of(compute, "f32_bf16_r f32_fast_bf16_r f32_f16_r f32_fast_f16_r")) {
    draft.set("compute", contains(compute, "bf16") ? "bf16" : "f16");
  } else if (!is_one_of(compute, "f32_r s i32_r")) {
    throw Unsupported(fmt::format("the sum is formed in {}", excerpt(compute)));
  }
  return d;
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
    if (ours == "c" && source != BlasSource::log && !arguments.is_on("any_stride")) {
      stride = std::max(stride, checked_multiply(leading, columns));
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

void set_epilogue(Draft& draft, const Arguments& arguments, const std::string& result_type) {
  for (const char* key : {"gradient", "use_e", "scaleAlpha_vector", "scaleC", "scaleE",
                          "amaxScaleA", "amaxScaleB", "amaxD", "alphai", "betai"}) {
    if (arguments.is_on(key)) throw Unsupported(fmt::format("{} changes the arithmetic", key));
  }
  for (const char* key : {"compute_input_typeA", "compute_input_typeB"}) {
    if (is_one_of(arguments.text(key), " default invalid non-supported")) continue;
    throw Unsupported(fmt::format("{} changes the arithmetic", key));
  }
  // 2 and 8 choose among equal kernels.
  if (arguments.is_on("flags") &&
      !is_one_of(arguments.text("flags"), "2 8 10 use_cu_efficiency check_solution_index")) {
    throw Unsupported("the gemm flags change the arithmetic");
  }
  if (arguments.is_on("swizzleA") || arguments.is_on("swizzleB")) {
    draft.notes.emplace_back(kOtherLayout);
  }
  for (const auto& [key, role] :
       {std::pair{"scaleA", "wei"}, {"scaleB", "src"}, {"scaleD", "dst"}}) {
    if (!arguments.is_on(key)) continue;
    const std::string mode = arguments.text(key);
    const bool by_channel = is_one_of(mode, "v 2") && std::string_view(role) == "wei";
    if (!by_channel && !is_one_of(mode, "s 1 true")) {
      throw Unsupported(fmt::format("{} is a vector or has blocks", key));
    }
    draft.set_quantity("scales", role, by_channel ? "channel" : "tensor");
  }
  if (arguments.is_on("bias_vector")) {
    const std::string type = arguments.text("bias_type", "default");
    draft.set("bias", type == "default" ? result_type : type_of(type, draft));
  }
  const std::string activation = arguments.text("activation_type", "none");
  if (activation == "none") return;
  if (!is_one_of(activation, "relu gelu") ||
      (activation == "relu" && arguments.number("activation_arg1", 0) != 0)) {
    throw Unsupported("there is no post-op for the activation " + excerpt(activation));
  }
  draft.add_post_op(Value::of_text(activation == "gelu" ? "gelu_tanh" : "relu"));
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
    if (words.empty() || !words[0].starts_with('-')) continue;  // Prose.

    // Other functions have flags of their own, so they are told apart before any is read.
    const auto names_product = [](const std::string& word) { return contains(word, "gemm"); };
    if (!is_lt && std::none_of(words.begin(), words.end(), names_product)) continue;
    const Arguments arguments = read_flags(words, 0, kBlasFlags);
    const bool is_grouped = arguments.is_on("grouped_gemm");
    for (std::size_t i = 0; i < (is_grouped ? std::max<std::size_t>(arguments.repeats("m"), 1) : 1);
         ++i) {
      auto draft = blas_draft(is_grouped ? arguments.nth(i) : arguments,
                              is_lt ? BlasSource::hipblaslt_bench : BlasSource::rocblas_bench);
      if (draft && is_grouped) draft->notes.emplace_back("a grouped gemm becomes its products");
      if (draft) collection.add(std::move(*draft), location);
    }
  }
}

}  // namespace

std::optional<Draft> blas_draft(const Arguments& arguments, BlasSource source) {
  const std::optional<Function> function = function_of(arguments, source);
  if (!function) return std::nullopt;
  Draft draft;
  const std::string result_type = set_types(draft, arguments, *function, source);
  set_matrices(draft, arguments, *function, source);
  set_epilogue(draft, arguments, result_type);
  for (const auto& [key, fallback] : {std::pair{"alpha", 1.0F}, {"beta", 0.0F}}) {
    const float number = arguments.number(key, fallback);
    draft.fields.set(key, Value::of_real(number));
    if (source != BlasSource::log || function->is_lt || number != 2) continue;
    draft.notes.emplace_back("rocBLAS logs any alpha or beta but 0, 1 and -1 as 2; it stays 2");
  }
  return draft;
}

LineFormat rocblas_command_lines() { return {find_call, read_call}; }

}  // namespace assay::importing
