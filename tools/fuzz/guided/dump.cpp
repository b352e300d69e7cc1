// Any text is refused, or is a dump that every view can show and that reads back the same.
#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/fuzz/board.hpp"
#include "jitalloc/tools/inspector/difference.hpp"
#include "jitalloc/tools/inspector/html.hpp"
#include "jitalloc/tools/inspector/metrics.hpp"
#include "jitalloc/tools/inspector/summary.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  using namespace jitalloc;
  const Dump dump = parse_dump({reinterpret_cast<const char*>(data), size});
  fuzz::expect(to_json(parse_dump(to_json(dump))) == to_json(dump),
               "a dump changed on its way through text");
  inspector::Page page;
  summarise(page, dump, 5);
  show(page, inspector::compare({}, dump), 5);
  const std::string html = inspector::report_on_dump(dump);
  const std::string metrics = inspector::to_metrics({{dump.pid, dump}});
  fuzz::expect(html.find("<script") == std::string::npos &&
                   (html + metrics).find('\x1b') == std::string::npos,
               "a name did not stay text");
  return 0;
} catch (const jitalloc::InvalidArgument&) {
  return 0;
}
