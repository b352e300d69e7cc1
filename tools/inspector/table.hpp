// A table of plain text, for a terminal or a page. Whoever shows it escapes every cell.
#pragma once

#include <string>
#include <vector>

namespace jitalloc::inspector {

struct Table {
  enum class Align { left, right };
  struct Column {
    Column(std::string name, Align side = Align::left) : heading(std::move(name)), align(side) {}
    Column(const char* name) : Column(std::string(name)) {}

    std::string heading;
    Align align;
  };
  static Column numbers(std::string heading) { return {std::move(heading), Align::right}; }

  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
  std::size_t rows_left_out = 0;
};

// Text for standard output, with colour only if that is a terminal and NO_COLOR is not set.
class Page {
 public:
  Page();

  void heading(std::string_view text);
  void alert(std::string_view text);
  void line(std::string_view text);
  // An empty one shows nothing.
  void table(const Table& table);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add(std::string_view escaped, const char* colour);

  bool has_colour_;
  std::string text_;
};

}  // namespace jitalloc::inspector
