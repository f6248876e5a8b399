// Models are written in ONNX's text syntax, and saved as the files that users would have.
#include <gtest/gtest.h>
#include <onnx/defs/parser.h>

#include "harness/importing/testing.h"

namespace assay::importing {
namespace {

class Onnx : public testing::Test {
 protected:
  static onnx::ModelProto model(const std::string& graph, int opset = 17) {
    const std::string text =
        "<ir_version: 8, opset_import: [\"\" : " + std::to_string(opset) + "]> graph " + graph;
    onnx::ModelProto proto;
    const auto status = onnx::OnnxParser::Parse(proto, text.c_str());
    EXPECT_TRUE(status.IsOK()) << status.ErrorMessage();
    return proto;
  }

  Texts read(const onnx::ModelProto& proto, const SymbolSizes& sizes = {}, bool fuse = false) {
    Collection collection;
    import_files({folder_.write("m.onnx", proto.SerializeAsString())}, Format::automatic,
                 {sizes, fuse}, collection);
    notes_.clear();
    for (const Remark& note : collection.notes()) notes_ += note.text;
    return contents(collection);
  }

  void store(const std::string& file, const Dims& shape, const std::vector<float>& values) const {
    onnx::TensorProto tensor;
    tensor.set_data_type(onnx::TensorProto::FLOAT);
    for (const Index size : shape) tensor.add_dims(size);
    tensor.set_raw_data(values.data(), values.size() * sizeof(float));
    folder_.write("test/test_data_set_0/" + file + ".pb", tensor.SerializeAsString());
  }

  // The values of each tensor of the one problem in a test folder.
  std::map<std::string, std::vector<float>> data_of(const std::string& graph) const {
    folder_.write("test/model.onnx", model(graph).SerializeAsString());
    Collection collection;
    import_files({folder_.path("test")}, Format::automatic, {}, collection);
    std::map<std::string, std::vector<float>> data;
    for (const StoredTensor& tensor : collection.problems().at(0).data) {
      for (Index i = 0; i < product(tensor.shape); ++i) {
        data[tensor.name].push_back(static_cast<float>(load(tensor.type, tensor.bytes.data(), i)));
      }
    }
    return data;
  }

  // The text syntax has neither domains nor the newer types.
  static onnx::ModelProto with_runtime_operators(onnx::ModelProto proto) {
    for (onnx::NodeProto& node : *proto.mutable_graph()->mutable_node()) {
      if (is_one_of(node.op_type(), "MatMulNBits QGemm QLinearConv BiasGelu FastGelu QuickGelu"))
        node.set_domain("com.microsoft");
    }
    return proto;
  }

  static onnx::ModelProto with_type(onnx::ModelProto proto, int input, int type) {
    proto.mutable_graph()
        ->mutable_input(input)
        ->mutable_type()
        ->mutable_tensor_type()
        ->set_elem_type(type);
    return proto;
  }

  ScratchFolder folder_;
  std::string notes_;
};

TEST_F(Onnx, ShapesFlowThroughTheGraphAndSymbolsNeedSizes) {
  const auto proto = model(
      R"((float[N, 3, 9, 9] x, float[8, 3, 3, 3] w, float[8] b, float[8, 2, 2, 2] v, float[10, 288] f)
      => (float[N, 10] y) <int64[1] first = {0}, int64[1] rest = {-1}> {
    a = Conv<strides = [2, 2], auto_pad = "SAME_LOWER">(x, w, b)
    p = MaxPool<kernel_shape = [3, 3]>(a)
    u = ConvTranspose<group = 4, strides = [2, 2]>(p, v)
    s = Shape(u)
    n = Gather(s, first)
    t = Concat<axis = 0>(n, rest)
    r = Reshape(u, t)
    y = Gemm<transB = 1>(r, f)
  })");
  EXPECT_EQ(read(proto, {{"N", 2}}),
            canonical({"{op: conv, layout: nchw, batch: 2, ic: 3, oc: 8, input: 9x9, kernel: 3, "
                       "stride: 2, pad: 1, bias: true}",
                       "{op: deconv, layout: nchw, batch: 2, groups: 4, ic: 8, oc: 8, input: 3x3, "
                       "kernel: 2, stride: 2}",
                       "{op: gemm, m: 2, n: 10, k: 288, trans_b: true}"}));
  EXPECT_TRUE(contains(error_of([&] { read(proto); }), "--dim N=SIZE"));
  EXPECT_TRUE(contains(error_of([&] {
                         read(proto, {{"N", 1}, {"M", 1}});
                       }),
                       "no model has a symbolic size 'M'"));
}

TEST_F(Onnx, NewerOperatorSetsKeepTheirMeaning) {
  const auto proto =
      model(R"((float[2, 3, 4] x, float[4, 5] w) => (float[] y) <int64[1] axes = {1}> {
    g = Gelu(x)
    m = ReduceMean<keepdims = 0>(g, axes)
    y = MatMul(m, w)
    e = Einsum<equation = "ab,bc->ac">(m, w)
  })",
            20);
  EXPECT_EQ(read(proto), canonical({"{op: gemm, m: 2, n: 5, k: 4}",
                                    "skipped: the operator 'Einsum' is not read"}));
}

TEST_F(Onnx, ExternalWeightsAreNotNeeded) {
  auto proto = model("(float16[7, 2, 4] x) => (float16[] y) { y = MatMul(x, w) }");
  onnx::TensorProto& weights = *proto.mutable_graph()->add_initializer();
  weights.set_name("w");
  weights.set_data_type(onnx::TensorProto::FLOAT16);
  for (const int size : {4, 6}) weights.add_dims(size);
  weights.set_data_location(onnx::TensorProto::EXTERNAL);
  EXPECT_EQ(read(proto), canonical({"{op: gemm, batch: 7, m: 2, n: 6, k: 4, stride_b: 0, dtype: "
                                    "f16, constant_weights: true}"}));
}

TEST_F(Onnx, QuantiseAndDequantiseNodesJoinTheirOperator) {
  const auto with_axis = [&](const std::string& axis) {
    return read(model(R"((uint8[1, 2, 4] x, int8[2, 2, 3] w, int32[2] b) => (uint8[] y)
        <float s = {0.5}, uint8 z = {3}, float[2] ws = {0.5, 0.25}, int8[2] wz = {0, 0}> {
      fx = DequantizeLinear(x, s, z)
      fw = DequantizeLinear<axis = )" +
                      axis + R"(>(w, ws, wz)
      fb = DequantizeLinear<axis = 0>(b, ws)
      c = Conv(fx, fw, fb)
      r = Relu(c)
      y = QuantizeLinear(r, s, z)
    })"));
  };
  EXPECT_EQ(with_axis("0"), canonical({"{op: conv, layout: nchw, ic: 2, oc: 2, input: [4], kernel: "
                                       "3, dtype: u8:s8:u8, bias: true, post_ops: [relu], "
                                       "scales: {src: tensor, wei: channel, dst: tensor}, "
                                       "zero_points: {src: tensor, dst: tensor}}"}));
  EXPECT_TRUE(contains(with_axis("1").at(0), "changes along an axis that conv sums over"));
}

TEST_F(Onnx, PoolingDropsAWindowInThePaddingFromSet22) {
  const std::string graph = R"((float[1, 1, 7] x, float[1, 1, 1] w) => (float[] y) {
    p = AveragePool<kernel_shape = [2], strides = [2], pads = [1, 1], ceil_mode = 1>(x)
    y = Conv(p, w)
  })";
  EXPECT_TRUE(contains(read(model(graph, 21)).at(0), "input: [5]"));
  EXPECT_TRUE(contains(read(model(graph, 22)).at(0), "input: [4]"));
  EXPECT_FALSE(contains(notes_, "other sizes"));
  read(model("(float[1, 1, 4] x, float[1, 1, 1] w) => (float[1, 1, 3] y) { y = Conv(x, w) }"));
  EXPECT_TRUE(contains(notes_, "other sizes for 'y'"));
}

TEST_F(Onnx, ElementWiseNodesAreFusedOnRequest) {
  const auto proto = model(
      R"((float[1, 2, 4] x, float[2, 2, 1] w, float[2, 2, 3] v, float[4, 5] f, float[5] b) => (float[] y) {
    short = Conv(x, w)
    long = Conv<pads = [1, 1]>(x, v)
    sum = Add(short, long)
    r = Relu(sum)
    m = MatMul(r, f)
    a = Add(b, m)
    s = Sigmoid(a)
    y = Mul(a, s)
  })");
  const std::string layer = "{op: conv, layout: nchw, ic: 2, oc: 2, input: [4], kernel: ";
  EXPECT_EQ(read(proto).back(), canonical({"{op: gemm, m: 2, n: 5, k: 4}"})[0]);
  EXPECT_TRUE(contains(notes_, "--fuse"));
  EXPECT_EQ(read(proto, {}, true),
            canonical({layer + "1}", layer + "3, pad: 1, post_ops: [{add: full}, relu]}",
                       "{op: gemm, m: 2, n: 5, k: 4, bias: true, post_ops: [swish]}"}));
  EXPECT_EQ(notes_, "");
}

TEST_F(Onnx, ActivationsAreFusedHoweverTheyAreWritten) {
  const auto after_product = [](const std::string& nodes) {
    return with_runtime_operators(model(
        R"((float[2, 4] a, float[4, 5] w, float[5] b) => (float[] y)
        <float zero = {0.0}, float half = {0.5}, float one = {1.0}, float three = {3.0},
         float six = {6.0}, float root = {1.4142135}, float inverse = {0.70710678},
         float cubic = {0.044715}, float slope = {0.7978846}, float quick = {1.702}> {
      x = MatMul(a, w) )" +
            nodes + "}",
        20));
  };
  const std::string erf = "d = Div(x, root) e = Erf(d) s = Add(e, one) ";
  const std::vector<std::pair<std::string, std::string>> examples = {
      {"y = Clip(x, zero, six)", "post_ops: [{clip: [0, 6]}]"},
      {"y = HardSwish(x)", "post_ops: [hardswish]"},
      {"y = Gelu(x)", "post_ops: [gelu_erf]"},
      {"y = Gelu<approximate = \"tanh\">(x)", "post_ops: [gelu_tanh]"},
      {"y = BiasGelu(x, b)", "bias: true, post_ops: [gelu_erf]"},
      {"y = FastGelu(x, b)", "bias: true, post_ops: [gelu_tanh]"},
      {"y = QuickGelu(x)", "post_ops: [{swish: 1.702}]"},
      {erf + "p = Mul(x, s) y = Mul(p, half)", "post_ops: [gelu_erf]"},
      {"h = Mul(half, x) d = Mul(x, inverse) e = Erf(d) s = Add(one, e) g = Mul(s, h) y = Relu(g)",
       "post_ops: [gelu_erf, relu]"},
      {"c = Pow(x, three) d = Mul(c, cubic) e = Add(x, d) f = Mul(e, slope) t = Tanh(f) s = Add(t, "
       "one) h = Mul(x, half) y = Mul(h, s)",
       "post_ops: [gelu_tanh]"},
      {"h = HardSigmoid<alpha = 0.16666667>(x) y = Mul(x, h)", "post_ops: [hardswish]"},
      {"h = HardSigmoid(x) y = Mul(h, x)", "post_ops: [{hardswish: [0.2, 0.5]}]"},
      {"s = Add(x, three) c = Clip(s, zero, six) p = Mul(x, c) y = Div(p, six)",
       "post_ops: [hardswish]"},
      {"q = Mul(x, quick) s = Sigmoid(q) y = Mul(x, s)", "post_ops: [{swish: 1.702}]"},
      {"s = Softplus(x) t = Tanh(s) y = Mul(x, t)", "post_ops: [mish]"},
      // Another function, and a GELU of which another node reads a part.
      {erf + "p = Mul(x, s) y = Mul(p, inverse)", ""},
      {erf + "p = Mul(x, s) g = Mul(p, half) y = Sub(g, e)", ""}};
  const std::string sizes = "m: 2, n: 5, k: 4";
  for (const auto& [nodes, keys] : examples) {
    EXPECT_EQ(read(after_product(nodes), {}, true),
              canonical({gemm(keys.empty() ? sizes : sizes + ", " + keys)}))
        << nodes;
    EXPECT_EQ(read(after_product(nodes)), canonical({gemm(sizes)})) << nodes;
    EXPECT_EQ(contains(notes_, "--fuse"), !keys.empty()) << nodes;
  }
  EXPECT_EQ(
      read(after_product("v = MatMul(a, w) h = HardSigmoid(v) p = Mul(v, h) y = Add(x, p)"), {},
           true),
      canonical({gemm(sizes), gemm(sizes + ", post_ops: [{hardswish: [0.2, 0.5]}, {add: full}]")}));
}

TEST_F(Onnx, AFormulaMayStandBeforeTheQuantisedResult) {
  EXPECT_EQ(read(model(R"((int8[2, 2] a, float s) => (uint8[] y) {
    d = DequantizeLinear(a, s)
    c = MatMul(d, d)
    g = Sigmoid(c)
    p = Mul(c, g)
    y = QuantizeLinear(p, s)
  })")),
            canonical({gemm("m: 2, n: 2, k: 2, dtype: s8:s8:u8, post_ops: [swish], scales: {src: "
                            "tensor, wei: tensor, dst: tensor}")}));
}

TEST_F(Onnx, WeightsMayBeQuantisedAloneAndInBlocks) {
  const auto blocked =
      model(R"((float16[3, 40] x, uint8[40, 6] w, float16[3, 6] s, uint8[3, 6] z) => (float16[] y) {
    d = DequantizeLinear<axis = 0, block_size = 16>(w, s, z)
    y = MatMul(x, d)
  })",
            21);
  const std::string sides =
      "dtype: f16:u4:f16, scales: {wei: {dtype: f16, per: {k: 16, n: 1}}}, zero_points: {wei: ";
  EXPECT_EQ(read(with_type(with_type(blocked, 1, 21), 3, 21)),
            canonical({"{op: gemm, m: 3, n: 6, k: 40, compute: f16, " + sides +
                       "{dtype: u4, per: {k: 16, n: 1}}}}"}));
  EXPECT_EQ(
      read(with_runtime_operators(model(
          R"((float16[2, 3, 40] x, uint8[6, 3, 8] w, float16[18] s, float16[6, 2] f) => (float16[] y) {
    h = MatMulNBits<K = 40, N = 6, bits = 4, block_size = 16>(x, w, s)
    y = MatMul(h, f)
  })"))),
      canonical({"{op: gemm, m: 6, n: 6, k: 40, trans_b: true, ldb: 48, " + sides + "8}}",
                 "{op: gemm, batch: 2, m: 3, n: 2, k: 6, stride_b: 0, dtype: f16}"}));
}

TEST_F(Onnx, AStoreThatDoesNotSaturateGetsANote) {
  read(model(R"((int8[2, 2] a, float s) => (float[] y) {
    d = DequantizeLinear(a, s)
    c = MatMul(d, d)
    y = QuantizeLinear<output_dtype = 19, saturate = 0>(c, s)
  })",
             21));
  EXPECT_TRUE(contains(notes_, "saturate=0"));
}

TEST_F(Onnx, TheRuntimesOwnIntegerOperators) {
  const std::string all =
      "scales: {src: tensor, wei: tensor}, zero_points: {src: tensor, wei: tensor}";
  EXPECT_EQ(
      read(with_runtime_operators(model(
          R"((uint8[1, 4, 2] x, int8[3, 2, 2] w, int8[1, 3, 3] v, uint8[2, 7] a, int8[5, 7] b, int32[5] c, float s, uint8 z, int8 wz, uint8[2] rows) => (int32[] y) {
    q = QLinearConv<channels_last = 1>(x, s, z, w, s, wz, s, z)
    r = QLinearConv<channels_last = 1>(q, s, z, v, s, wz, s, z)
    g = QGemm<transB = 1>(a, s, z, b, s, wz, c)
    t = Transpose(b)
    y = MatMulInteger(a, t, rows)
  })"))),
      canonical(
          {"{op: qlinearconv, layout: nhwc, ic: 2, oc: 3, input: [4], kernel: 2, zero_points: "
           "{wei: tensor}}",
           "{op: qlinearconv, layout: nhwc, ic: 3, oc: 1, input: [3], kernel: 3, zero_points: "
           "{wei: tensor}}",
           "{op: gemm, m: 2, n: 5, k: 7, trans_b: true, dtype: u8:s8:f32, bias: true, " + all + "}",
           "{op: gemm, m: 2, n: 5, k: 7, dtype: u8:s8:s32, zero_points: {src: {per: {m: 1}}}}"}));
}

TEST_F(Onnx, IntegerOperators) {
  EXPECT_EQ(
      read(model(
          R"((uint8[1, 2, 4] x, int8[3, 2, 1] w, int8[4, 5] v, float s, uint8 z, int8[3] wz, int8 vz) => (int32[] y) {
    q = QLinearConv(x, s, z, w, s, wz, s, z)
    m = QLinearMatMul(q, s, z, v, s, vz, s, z)
    c = ConvInteger(x, w, z)
    y = MatMulInteger(x, v)
  })")),
      canonical(
          {"{op: qlinearconv, ic: 2, oc: 3, input: [4], kernel: 1, zero_points: {wei: channel}}",
           "{op: gemm, m: 3, n: 5, k: 4, dtype: u8:s8:u8, scales: {src: tensor, wei: tensor, dst: "
           "tensor}, zero_points: {src: tensor, wei: tensor, dst: tensor}}",
           "{op: conv, layout: nchw, ic: 2, oc: 3, input: [4], kernel: 1, dtype: u8:s8:s32, "
           "zero_points: {src: tensor}}",
           "{op: gemm, m: 2, n: 5, k: 4, dtype: u8:s8:s32}"}));
}

using Floats = std::vector<float>;

TEST_F(Onnx, TestDataAreStoredInLogicalOrder) {
  store("input_0", {3, 2}, {1, 2, 3, 4, 5, 6});
  store("input_1", {3, 2}, {1, 0, 0, 1, 0, 0});
  store("input_2", {2, 1}, {10, 20});
  store("output_0", {2, 2}, {6, 8, 12, 14});
  auto data = data_of(
      "(float[3, 2] a, float[3, 2] b, float[2, 1] c) => (float[2, 2] y) { y = Gemm<transA = 1, "
      "beta = 0.5>(a, b, c) }");
  EXPECT_EQ(data["src"], (Floats{1, 3, 5, 2, 4, 6}));
  EXPECT_EQ(data["dst_in"], (Floats{10, 10, 20, 20}));
  EXPECT_EQ(data["dst"], (Floats{6, 8, 12, 14}));
}

TEST_F(Onnx, BroadcastsThatNoStrideExpressesAreExpanded) {
  store("input_0", {2, 1, 1, 1}, {1, 2});
  store("input_1", {3, 1, 1}, {3, 4, 5});
  store("output_0", {2, 3, 1, 1}, {3, 4, 5, 6, 8, 10});
  const std::string graph =
      "(float[2, 1, 1, 1] a, float[3, 1, 1] b) => (float[2, 3, 1, 1] y) { y = MatMul(a, b) }";
  auto data = data_of(graph);
  EXPECT_EQ(data["src"], (Floats{1, 1, 1, 2, 2, 2}));
  EXPECT_EQ(data["wei"], (Floats{3, 4, 5, 3, 4, 5}));

  store("input_1", {3, 1, 1}, {3, 4});
  EXPECT_TRUE(contains(error_of([&] { data_of(graph); }), "input_1.pb: the tensor is truncated"));
  store("input_1", {2, 1, 1}, {3, 4});
  EXPECT_TRUE(contains(error_of([&] { data_of(graph); }), "not what model.onnx declares"));
}

TEST_F(Onnx, DamagedModelsGetAClearError) {
  const std::string bytes =
      model("(float[2, 3] a, float[4, 5] b) => (float[] y) { y = MatMul(a, b) }")
          .SerializeAsString();
  const auto refusal = [&](const std::string& file) {
    Collection collection;
    return error_of(
        [&] { import_files({folder_.write("m.onnx", file)}, Format::onnx, {}, collection); });
  };
  EXPECT_TRUE(contains(refusal(bytes), "cannot be multiplied"));
  EXPECT_TRUE(contains(refusal(bytes.substr(0, bytes.size() / 2)), "truncated"));
  EXPECT_TRUE(contains(refusal(""), "not an ONNX model"));
  EXPECT_EQ(
      read(model(
          "(float[1, 1, 4] x, float[1, 1, 1] w) => (float[] y) { y = Conv<strides = [0]>(x, w) }")),
      Texts{"skipped: stride is 0; it must be at least 1"});
}

}  // namespace
}  // namespace assay::importing
