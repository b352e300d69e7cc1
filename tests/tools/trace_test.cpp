#include "jitalloc/tools/trace/trace.hpp"

#include <zlib.h>

#include <regex>

#include "jitalloc/config/error.hpp"
#include "jitalloc/tests/support/catch.hpp"
#include "jitalloc/tests/support/scratch_file.hpp"

namespace jitalloc::test {
namespace {

const std::string kHeader = "Thread,Time,Action,Pointer,Size,Stream\n";
const std::string kRows =
    "1,10:00:00.000001,allocate,0x7f00,1048576,0\n"
    "1,10:00:00.000002,allocate failure,(nil),99,0\n"
    "2,10:00:00.000003,allocate,0x8f00,512,0x55a0\n"
    "1,10:00:00.000004,free,0x7f00,1048576,0x55a0\n"
    "1,10:00:00.000005,allocate,(nil),0,0\n";
const std::string kEvents = "+1048576@0/0 +512@1/1 -1048576@0/1 +0@0/0 ";

std::string events_in_file(const std::string& path) {
  trace::Reader reader(path);
  std::string text;
  while (const auto event = reader.next()) {
    text += (event->allocates ? "+" : "-") + std::to_string(event->bytes) + "@" +
            std::to_string(event->slot) + "/" + std::to_string(event->stream) + " ";
  }
  return text;
}

std::string events_in(const std::string& contents) {
  return events_in_file(ScratchFile(contents).path());
}

std::string with(const std::string& text, const char* pattern, const char* replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

std::string in_utf16(const std::string& text) {
  std::string wide = "\xFF\xFE";
  for (const char letter : text) wide += {letter, '\0'};
  return wide;
}

TEST_CASE("a trace reads the same however it was saved", "[tools]") {
  const std::string clean = kHeader + kRows;
  const std::vector<std::string> savings{clean,
                                         kRows,
                                         with(clean, "\n", "\r\n"),
                                         with(clean, "\n", "\r"),
                                         "\xEF\xBB\xBF" + clean,
                                         "sep=;\n" + with(clean, ",", ";"),
                                         in_utf16(with(with(clean, ",", "\t"), "\n", "\r\n")),
                                         with(clean, "[^,\n]+", "\"$&\""),
                                         with(clean, ",", " , "),
                                         with(clean, "\n", ",,\n,,,,,\n\n"),
                                         "Run 7, on Monday\n\n" + clean,
                                         with(with(clean, "allocate", "ALLOCATE"), "Size", "size"),
                                         with(clean, "1048576", "\"1,048,576\""),
                                         with(clean, "1048576", "1048576.00"),
                                         with(clean, "([^,\n]+),([^,\n]+)\n", "$2,$1\n"),
                                         kHeader + clean,
                                         with(clean, "\n1,", "\n#N/A,"),
                                         with(clean, "\n2,", "\n# a note\n#REF!,"),
                                         clean.substr(0, clean.size() - 1)};
  for (const std::string& saved : savings) {
    CAPTURE(saved);
    CHECK(events_in(saved) == kEvents);
  }
}

TEST_CASE("a gzipped trace reads the same, unless it was cut short", "[tools]") {
  const ScratchFile file("");
  gzFile packed = gzopen(file.path().c_str(), "wb");
  gzputs(packed, (kHeader + kRows).c_str());
  gzclose(packed);
  CHECK(events_in_file(file.path()) == kEvents);
  std::filesystem::resize_file(file.path(), std::filesystem::file_size(file.path()) - 6);
  CHECK_THROWS_WITH(events_in_file(file.path()), says("cut short"));
}

TEST_CASE("a malformed row gets its line and its cause", "[tools]") {
  const auto [row, cause] = GENERATE(table<std::string, std::string>({
      {"1,t,allocate,0x1,12x,0", "Size \"12x\""},
      {"1,t,allocate,0x1,-5,0", "Size \"-5\""},
      {"1,t,allocate,0x1,1.5,0", "Size \"1.5\""},
      {"1,t,allocate,0x1,99999999999999999999,0", "up to 16 TiB"},
      {"1,t,allocate,0x1,1.07E+09,0", "a spreadsheet has rounded it"},
      {"1,t,allocate,here,5,0", "Pointer \"here\""},
      {"1,t,allocate,0x1,5", "no Stream"},
      {"1,t,allocate,0x1,1,048,0", "more cells"},
      {"1,t,realloc,0x1,5,0", "Action \"realloc\""},
      {"1,t,free,0x1,5,0", "not live"},
      {"1,t,free,0x8f00,5,0", "line 4 allocated 512"},
      {"1,t,allocate,0x8f00,5,0", "live since line 4"},
      {std::string(100'000, 'x'), "longer than"},
  }));
  const std::string contents = kHeader + kRows + row + "\n";
  CHECK_THROWS_WITH(events_in(contents), says(":7: ") && says(cause));
}

TEST_CASE("a file that is no trace is refused", "[tools]") {
  CHECK_THROWS_WITH(events_in(""), says("empty"));
  CHECK_THROWS_WITH(events_in("a,b\n1,2\n"), says("no header"));
  CHECK_THROWS_WITH(events_in("Action,Pointer,Size,Size\n"), says("two columns"));
  CHECK_THROWS_WITH(events_in_file("/no/such.csv"), says("No such file"));
  CHECK_THROWS_WITH(events_in_file("/"), says("directory"));
  CHECK(events_in(kHeader).empty());
}

}  // namespace
}  // namespace jitalloc::test
