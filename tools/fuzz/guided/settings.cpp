// Any text, as a file or as a value, is refused or gives settings that read back the same.
#include "jitalloc/config/configuration.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/fuzz/board.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace jitalloc;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  try {
    Configuration().read_toml(text, "input");
  } catch (const BadSetting&) {
    // It may still be a value.
  }
  for (const SettingField& field : setting_fields()) {
    Settings settings;
    try {
      field.parse(settings, text);
    } catch (const InvalidArgument&) {
      continue;
    }
    const std::string shown = field.show(settings);
    field.parse(settings, shown);
    fuzz::expect(field.show(settings) == shown, "a setting changed on its way through text");
  }
  return 0;
}
