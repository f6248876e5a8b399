/* The interface between Assay and a kernel library. Assay's own kernels use it too.
 *
 * A plug-in is a shared library that exports assay_backend(). It runs in a process of its own:
 *
 *   start, then for each problem: create, (prepare, run...)..., destroy
 *
 * The harness owns every tensor, the packed weights and the workspace, so that it can guard and
 * poison them. Each struct opens with its size and only ever grows at the end: a field past
 * `size` is absent. Lists hold pointers for the same reason. */
#ifndef ASSAY_PLUGIN_H
#define ASSAY_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASSAY_ABI_VERSION 1
#define ASSAY_TEXT_SIZE 512

typedef enum AssayStatus {
  ASSAY_OK = 0,
  ASSAY_DECLINED = 1, /* Not supported. The message says why. */
  ASSAY_FAILED = 2    /* Should have worked and did not: a failure of the case. */
} AssayStatus;

typedef enum AssayType {
  ASSAY_F32 = 0,
  ASSAY_BF16 = 1,
  ASSAY_F16 = 2,
  ASSAY_F8_E4M3 = 3,
  ASSAY_F8_E5M2 = 4,
  ASSAY_F8_E4M3_FNUZ = 5,
  ASSAY_F8_E5M2_FNUZ = 6,
  ASSAY_S8 = 7,
  ASSAY_U8 = 8,
  ASSAY_S32 = 9,

  /* The 4-bit element at offset o lies in byte o / 2, in the low half where o is even. */
  ASSAY_S4 = 11,
  ASSAY_U4 = 12,
  ASSAY_F4_E2M1 = 13,
  ASSAY_E8M0 = 14
} AssayType;

typedef enum AssayAccess { ASSAY_READ = 1, ASSAY_WRITE = 2, ASSAY_READ_WRITE = 3 } AssayAccess;

/* Departures from IEEE arithmetic that a plan may declare. Undeclared, each is a fault. */
typedef enum AssayBehaviour {
  ASSAY_FLUSHES_SUBNORMALS = 1,
  ASSAY_TRUNCATES_SUMS = 2
} AssayBehaviour;

typedef enum AssaySaturation {
  ASSAY_SATURATES_FINITE = 0, /* A finite overflow is stored as the largest value. */
  ASSAY_SATURATES_ALL = 1,    /* So is an infinity: `saturates: true`. */
  ASSAY_SATURATES_NONE = 2    /* Both become NaN or infinity: `saturates: false`. */
} AssaySaturation;

/* The conditions that a kernel comes with. All zeros asks for nothing. The manual's page on
 * contracts says what each one relaxes. */
typedef struct AssayContract {
  uint32_t alignment;             /* Each tensor must start at a multiple of this many bytes. */
  uint32_t over_read;             /* It may read this many bytes past an input's end. */
  int32_t not_reentrant;          /* Nonzero: one call at a time for each plan. */
  int32_t finite_inputs;          /* Nonzero: it is never given NaN or infinity. */
  uint32_t product_bits;          /* It forms each product to this many bits. */
  uint32_t sum_bits;              /* It keeps this many bits in its running sum. */
  uint32_t partial_sums;          /* It adds up to this many partial sums in the output's type. */
  int32_t rounds_before_epilogue; /* Nonzero: the sum is rounded to the output's type first. */
  uint32_t integer_error;         /* It may miss an 8-bit output by this many steps. */
  int32_t saturation;             /* AssaySaturation, for an f8 output. */
  uint32_t reserved[14];          /* Zeros: room for later keys. */
} AssayContract;

/* A null-terminated string that the plug-in writes and the harness owns. */
typedef struct AssayText {
  char text[ASSAY_TEXT_SIZE];
} AssayText;

typedef struct AssayTensor {
  size_t size;
  const char* name; /* "src", "wei", "dst", "bias", "diff_dst", "post0", "wei_scale"... */
  int32_t type;     /* AssayType */
  int32_t access;   /* AssayAccess */
  int32_t constant; /* Nonzero: `prepare` sees it, and it holds until the next `prepare`. */
  int32_t rank;
  const int64_t* shape;
  const int64_t* strides; /* In elements. */
  uint64_t bytes;         /* From the first element to the end of the last. */
} AssayTensor;

/* One key of the problem. `text` is never null; the parts that a key does not use are empty. */
typedef struct AssayAttribute {
  size_t size;
  const char* name;
  const char* text;
  size_t integer_count;
  const int64_t* integers;
  size_t real_count;
  const double* reals;
  int32_t is_default; /* Nonzero: a kernel that ignores this attribute is still right. */
} AssayAttribute;

typedef struct AssayProblem {
  size_t size;
  const char* op;   /* "conv", "deconv", "ip", "gemm" or "qlinearconv" */
  const char* text; /* The one-line form, for messages. */
  size_t tensor_count;
  const AssayTensor* const* tensors;
  size_t attribute_count;
  const AssayAttribute* const* attributes;
} AssayProblem;

/* Fixed for the life of the process. */
typedef struct AssaySettings {
  size_t size;
  const char* isa;      /* The highest instruction set that the backend may use. */
  const char* database; /* A tuning database's path, or "". */
  int32_t emulate;      /* Nonzero: a backend that can emulate the ISA does, native or not. */
} AssaySettings;

typedef struct AssayStartInfo {
  size_t size;
  AssayText version; /* Of the library under test. */
  int32_t emulated;  /* Nonzero: the kernels do not run on real hardware, and are never timed. */

  /* For a backend that emulates instruction sets other than the CPU's: their names, with spaces,
   * the default first. It must still start when it is given a CPU's. */
  AssayText isas;
} AssayStartInfo;

typedef struct AssayOptions {
  size_t size;
  int32_t threads;
  const char* schedule;  /* One of those that `schedules` listed, or "" for the backend's choice. */
  const char* data_file; /* The problem's data file, or "". */
} AssayOptions;

/* What `create` returns. The harness zeroes it and sets `size` beforehand. */
typedef struct AssayPlanInfo {
  size_t size;
  void* plan;
  uint64_t packed_bytes;
  uint64_t workspace_bytes;
  uint32_t behaviours; /* AssayBehaviour bits */
  AssayText impl;      /* Names the algorithm and schedule. */
  AssayText notice;    /* Something that the user should read, such as a stale tuning entry. */
  AssayContract contract;
} AssayPlanInfo;

/* Tensors are aligned to their element, or as the contract asks; `packed` and `workspace` are
 * aligned to 64 bytes. */
typedef struct AssayCall {
  size_t size;
  void* const* tensors; /* In the problem's order. In `prepare`, only constants are non-null. */
  void* packed;         /* `prepare` writes it; `run` only reads it. */
  void* workspace;      /* Holds garbage on entry. Each concurrent call has its own. */

  /* With a device, all of that memory is the device's. Queue the work on this stream, which is
   * never the default one, and return without waiting. Otherwise null. */
  void* stream;
} AssayCall;

typedef struct AssayDeviceInfo {
  size_t size;
  AssayText name;       /* "NVIDIA H100 80GB HBM3" */
  AssayText isa;        /* "sm_90", "gfx942"... */
  uint64_t cache_bytes; /* Of its largest cache, or more. */
} AssayDeviceInfo;

/* How the harness reaches a plug-in's device, through the runtime that the plug-in links.
 * assay/gpu.hpp has this for HIP and for CUDA. Two threads may call it at once. */
typedef struct AssayDevice {
  size_t size;

  /* Before `start`. Anything but ASSAY_OK means that the backend is not available. */
  AssayStatus (*open)(AssayDeviceInfo*, AssayText* message);

  AssayStatus (*allocate)(void** memory, uint64_t bytes, AssayText* message); /* Aligned to 256. */
  void (*release)(void* memory);

  AssayStatus (*create_stream)(void** stream, AssayText* message);
  void (*destroy_stream)(void* stream);
  AssayStatus (*wait)(void* stream, AssayText* message);

  /* Queues a copy to, from or within the device. */
  AssayStatus (*copy)(void* to, const void* from, uint64_t bytes, void* stream, AssayText* message);

  AssayStatus (*create_event)(void** event, AssayText* message);
  void (*destroy_event)(void* event);
  AssayStatus (*record)(void* event, void* stream, AssayText* message);
  AssayStatus (*elapsed)(double* seconds, void* first, void* second, AssayText* message);
} AssayDevice;

typedef void (*AssayScheduleSink)(void* context, const char* schedule);

typedef struct AssayBackend {
  size_t size;
  uint32_t abi_version; /* ASSAY_ABI_VERSION */
  const char* name;

  /* Optional. Declining means that the ISA, or the backend itself, is not available here. */
  AssayStatus (*start)(const AssaySettings*, AssayStartInfo*, AssayText* message);

  /* The problem stays valid until `destroy`. */
  AssayStatus (*create)(const AssayProblem*, const AssayOptions*, AssayPlanInfo*,
                        AssayText* message);

  /* Optional. Packs the constants. Never timed with `run`, and never concurrent with it. */
  AssayStatus (*prepare)(void* plan, const AssayCall*, AssayText* message);

  /* The timed call. Two threads may run one plan at once, with the same packed weights. */
  AssayStatus (*run)(void* plan, const AssayCall*, AssayText* message);

  void (*destroy)(void* plan);

  /* Optional. Lists every way to run a problem, likeliest first, for sweeps and tuning. */
  AssayStatus (*schedules)(const AssayProblem*, const AssayOptions*, AssayScheduleSink,
                           void* context, AssayText* message);

  /* Optional. Gives the sink each line of a listing of the code that `create` would generate. */
  AssayStatus (*disassemble)(const AssayProblem*, const AssayOptions*, AssayScheduleSink,
                             void* context, AssayText* message);

  /* Optional. Where the kernels run, if not on the host. */
  const AssayDevice* device;

  /* Optional, and never timed: for a kernel that keeps activations in a layout of its own.
   * `convert_inputs` puts them into the workspace, `run` is then called once or more, and
   * `convert_outputs` writes the outputs from the workspace. */
  AssayStatus (*convert_inputs)(void* plan, const AssayCall*, AssayText* message);
  AssayStatus (*convert_outputs)(void* plan, const AssayCall*, AssayText* message);
} AssayBackend;

__attribute__((visibility("default"))) const AssayBackend* assay_backend(void);

#ifdef __cplusplus
}
#endif

#endif /* ASSAY_PLUGIN_H */
