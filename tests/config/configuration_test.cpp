#include "jitalloc/config/configuration.hpp"

#include "jitalloc/config/error.hpp"
#include "jitalloc/tests/support/catch.hpp"
#include "jitalloc/tests/support/scratch_file.hpp"

namespace jitalloc::test {
namespace {

Configuration from_file(std::string_view text) {
  const ScratchFile file(text);
  return Configuration::load({{"JITALLOC_CONFIG", file.path()}});
}

TEST_CASE("the environment overrides the file, which overrides the defaults", "[config]") {
  const ScratchFile file("# ours\nlimit = \"1GiB\"\nroom = \"64MiB\"\n");
  const auto loaded =
      Configuration::load({{"JITALLOC_CONFIG", file.path()}, {"JITALLOC_LIMIT", "80%"}});
  CHECK(loaded.settings().limit == Size::percent(80));
  CHECK(loaded.origin("limit") == "JITALLOC_LIMIT");
  CHECK(loaded.settings().room == Size(64 * MiB));
  CHECK(loaded.origin("room") == file.path() + ":3");
  CHECK(loaded.origin("backend") == "default");
}

TEST_CASE("the example file lists every setting at its default", "[config]") {
  const auto example = Configuration::load(
      {{"JITALLOC_CONFIG", JITALLOC_SOURCE_DIR "/config/jitalloc.example.toml"}});
  for (const SettingField& field : setting_fields()) {
    CHECK(field.show(example.settings()) == field.show(Settings()));
    CHECK(example.origin(field.key) != "default");
  }
}

TEST_CASE("a file saved on Windows, or typed in capitals, reads the same", "[config]") {
  const auto loaded =
      from_file("\xEF\xBB\xBF\r\nLIMIT = '8G'\r\n\r\nIdle-After = \"OFF\"\r\nBackend = \"Host\"");
  CHECK(loaded.settings().limit == Size(8 * GiB));
  CHECK(!loaded.settings().idle_after);
  CHECK(loaded.settings().backend == Backend::host);
}

TEST_CASE("scenario 26: a malformed file names the line and what is accepted", "[config]") {
  const auto [text, cause] = GENERATE(table<const char*, const char*>({
      {"\nlimit =", "limit = \"8GiB\""},
      {"\nlimit = \"1GiB\",", "limit = \"8GiB\""},
      {"\nlimit = [", "limit = \"8GiB\""},
      {"\nlimt = \"1GiB\"", "did you mean limit?"},
      {"limit = 1\nlimit = 2", "limit"},
      {"limit = 1\nLimit = 2", "set twice"},
      {"\nlimit = -1", "512MiB"},
      {"\nlimit = \"150%\"", "512MiB"},
      {"\nlimit = \"99999999999GiB\"", "512MiB"},
      {"\nlimit = true", "one string or number"},
      {"\n[jitalloc]\nlimit = 1", "no [section]"},
  }));
  const char* const contents = text;
  CAPTURE(contents);
  CHECK_THROWS_AS(from_file(contents), BadSetting);
  CHECK_THROWS_WITH(from_file(contents), says(":2") && says(cause));
}

TEST_CASE("scenario 26: a malformed variable is named", "[config]") {
  const char* value = GENERATE("", "1GiB,", "[1GiB", "-1", "150%", "99999999999GiB");
  CHECK_THROWS_WITH(Configuration::load({{"JITALLOC_LIMIT", value}}),
                    says("JITALLOC_LIMIT") && says("512MiB"));
}

TEST_CASE("a misspelt variable is an error, and an unrelated one is not", "[config]") {
  CHECK_THROWS_WITH(Configuration::load({{"JITALLOC_LIMT", "1g"}}), says("did you mean limit?"));
  CHECK_THROWS_WITH(Configuration::load({{"JITALLOC_BACKEND", "gpu"}}), says("auto, cuda, host"));
  CHECK(Configuration::load({{"JITALLOC_HOME", "/opt"}}).origin("limit") == "default");
}

TEST_CASE("a missing, huge or deeply nested file is refused", "[config]") {
  CHECK_THROWS_WITH(Configuration::load({{"JITALLOC_CONFIG", "/no/such.toml"}}),
                    says("No such file"));
  CHECK_THROWS_WITH(from_file(std::string(MiB, '\n')), says("may hold"));
  CHECK_THROWS_AS(from_file("a = " + std::string(10'000, '[')), BadSetting);
  std::string dotted;
  for (int part = 0; part < 20'000; ++part) dotted += "a.";
  CHECK_THROWS_WITH(from_file(dotted + "a = 1"), says("nested"));
}

}  // namespace
}  // namespace jitalloc::test
