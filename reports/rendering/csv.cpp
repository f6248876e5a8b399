#include <fmt/core.h>

#include "reports/records/naming.h"
#include "reports/rendering/escaping.h"
#include "reports/rendering/formats.h"

namespace assay {

std::string to_csv(const std::vector<Run>& runs) {
  std::string text =
      "suite,name,count,op,dir,dtype,backend,isa,threads,peer,execution,status,check,impl,schedule,"
      "median_s,low_s,high_s,flops,bytes,cache,message,replay,problem,run,started,commit,cpu,"
      "original,bound_used,max_ulps,relative_rms,contract,excused_by\r\n";
  const auto add = [&text](std::initializer_list<std::string_view> cells, const char* end = ",") {
    for (const std::string_view& cell : cells)
      text += escape_csv(cell) + (&cell + 1 == cells.end() ? end : ",");
  };
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const RunHeader& header = runs[at].header;
    for (const Record& record : runs[at].records) {
      add({record.suite, record.name, std::to_string(record.count), problem_field(record, "op"),
           problem_field(record, "dir"), problem_field(record, "dtype"), record.backend, record.isa,
           std::to_string(drawn_threads(record)), record.peer ? "true" : "false",
           record.emulated ? "emulated" : "native", name(record.status), record.check, record.impl,
           record.schedule});
      const std::optional<Timing>& time = record.timing;
      text +=
          time ? fmt::format("{},{},{},{:.0f},{:.0f},{},", time->median_s, time->low_s,
                             time->high_s, time->flops, time->bytes, time->cold ? "cold" : "warm")
               : ",,,,,,";
      add({record.message, record.replay, to_flow(record.problem), std::to_string(at + 1),
           header.started, header.commit, header.machine.cpu,
           record.original ? to_flow(*record.original) : ""});
      const std::optional<Headroom>& room = record.headroom;
      text += room ? fmt::format("{},{},{},", room->bound_used, room->max_ulps, room->relative_rms)
                   : ",,,";
      add({contract_of(record), record.excused_by}, "\r\n");
    }
  }
  return text;
}

}  // namespace assay
