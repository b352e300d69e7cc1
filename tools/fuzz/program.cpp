#include "jitalloc/tools/fuzz/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <sstream>

#include "jitalloc/config/error.hpp"
#include "jitalloc/config/text.hpp"
#include "jitalloc/config/units.hpp"
#include "jitalloc/tools/fuzz/operations.hpp"

namespace jitalloc::fuzz {
namespace {

template <class Record>
struct Field {
  std::string_view name;
  std::uint64_t Record::*member;
  std::uint64_t most = ~std::uint64_t{0};
};

constexpr auto kSetupFields = std::to_array<Field<Setup>>({
    {"threads", &Setup::threads, kMostThreads},
    {"limit", &Setup::limit, TiB},
    {"capacity", &Setup::capacity, TiB},
    {"schedule", &Setup::schedule},
    {"service", &Setup::service, 1},
    {"announces", &Setup::announces, 1},
    {"fail_call", &Setup::fail_call},
    {"fail_allocation", &Setup::fail_allocation},
    {"poison_call", &Setup::poison_call},
    {"stall_every", &Setup::stall_every},
});

constexpr auto kStepFields = std::to_array<Field<Step>>({
    {"thread", &Step::thread, kMostThreads - 1},
    {"slot", &Step::slot, kSlots - 1},
    {"stream", &Step::stream, kStreams - 1},
    {"bytes", &Step::bytes, kLargestSize},
    {"choice", &Step::choice},
});

template <class Record, std::size_t Count>
std::string write_fields(const Record& record, const std::array<Field<Record>, Count>& fields) {
  std::string text;
  for (const auto& field : fields) {
    if (record.*field.member != Record{}.*field.member)
      text += fmt::format(" {}={}", field.name, record.*field.member);
  }
  return text + "\n";
}

template <class Record, std::size_t Count>
void read_fields(std::istream& words, Record& record,
                 const std::array<Field<Record>, Count>& fields) {
  for (std::string word; words >> word;) {
    const std::string name = word.substr(0, word.find('='));
    const auto field = std::ranges::find(fields, name, &Field<Record>::name);
    if (field == fields.end() || name == word)
      throw InvalidArgument(quote(word) + " is not a known NAME=NUMBER");
    const char* const end = word.data() + word.size();
    const auto [rest, failure] =
        std::from_chars(word.data() + name.size() + 1, end, record.*field->member);
    if (failure != std::errc{} || rest != end || record.*field->member > field->most) {
      throw InvalidArgument(
          fmt::format("{} needs a whole number up to {}", quote(word), field->most));
    }
  }
}

void read_line(const std::string& line, Program& program) {
  std::istringstream words(to_lower(line.substr(0, line.find('#'))));
  std::string name;
  if (!(words >> name)) return;
  if (name == "on") {
    words >> program.device;
    if (program.device != "simulated" && program.device != "host" && program.device != "gpu") {
      throw InvalidArgument(quote(program.device) + " is not simulated, host or gpu");
    }
    return read_fields(words, program.setup, kSetupFields);
  }
  const auto operation = std::ranges::find(operations(), name, &Operation::name);
  if (operation == operations().end()) throw InvalidArgument(quote(name) + " is not an operation");
  read_fields(words, program.steps.emplace_back(Step{&*operation}), kStepFields);
  if (program.steps.back().thread >= program.setup.threads)
    throw InvalidArgument("the program has no such thread");
}

}  // namespace

Program Program::parse(std::string_view text) {
  Program program;
  std::istringstream lines{std::string(text)};
  std::size_t number = 0;
  for (std::string line; ++number, std::getline(lines, line);) {
    try {
      if (!program.steps.empty() && to_lower(trim(line)).starts_with("on "))
        throw InvalidArgument("the set-up must come first");
      read_line(line, program);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("line {}: {}", number, error.what()));
    }
  }
  if (program.setup.service != 0 && program.setup.schedule != 0) {
    throw InvalidArgument("the service thread cannot be scheduled; drop service or schedule");
  }
  return program;
}

std::string Program::to_string() const {
  std::string text = "on " + device + write_fields(setup, kSetupFields);
  for (const Step& step : steps)
    text += std::string(step.operation->name) + write_fields(step, kStepFields);
  return text;
}

}  // namespace jitalloc::fuzz
