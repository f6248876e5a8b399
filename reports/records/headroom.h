// How accurate a result was, beyond passing or failing.
#pragma once

namespace assay {

struct Headroom {
  // The largest share of an element's allowed error that was used: from 0, and over 1 in a failure.
  double bound_used = 0;
  double max_ulps = 0;      // The largest error, in units of the output type's last place.
  double relative_rms = 0;  // RMS error over RMS value, on the random fill or the data file.
};

}  // namespace assay
