#include <fmt/core.h>

#include "jitalloc/allocator/budgets/ledger.hpp"
#include "jitalloc/config/error.hpp"
#include "jitalloc/tools/cli/commands.hpp"
#include "jitalloc/tools/cli/output.hpp"
#include "jitalloc/tools/inspector/tables.hpp"

namespace jitalloc::cli {
namespace {

struct BudgetOptions {
  std::string name;
  std::string limit;
  bool json = false;
};

[[noreturn]] void refuse_missing(const std::string& name) {
  throw inspector::Unreachable(inspector::Unreachable::Reason::not_found,
                               "there is no budget " + name);
}

Ledger open_budget(const std::string& name) {
  auto ledger = Ledger::open(name);
  if (!ledger) refuse_missing(name);
  return std::move(*ledger);
}

void show_budget(const std::string& name, inspector::Page& page, nlohmann::ordered_json& list) {
  const Ledger ledger = open_budget(name);
  std::vector<BudgetMember> members;
  for (const Seat* seat : ledger.members()) members.push_back(describe(*seat));
  std::ranges::stable_sort(members, std::greater{}, &BudgetMember::held_bytes);
  page.heading(fmt::format("Budget {}: {} on each GPU", name, ledger.limit().to_string()));
  if (members.empty()) page.line("It has no members.");
  page.table(inspector::member_table(members));

  auto rows = nlohmann::ordered_json::array();
  for (const BudgetMember& one : members) {
    rows.push_back({{"pid", one.pid},
                    {"rank", or_null(one.rank)},
                    {"command", one.command},
                    {"gpu", one.gpu},
                    {"held_bytes", one.held_bytes},
                    {"guaranteed_bytes", one.guaranteed_bytes},
                    {"ceiling_bytes", one.ceiling_bytes},
                    {"wanted_bytes", one.wanted_bytes}});
  }
  const Size limit = ledger.limit();
  nlohmann::ordered_json bytes;
  if (!limit.is_share()) bytes = limit.of(0);
  list.push_back(
      {{"name", name}, {"limit", limit.to_string()}, {"limit_bytes", bytes}, {"members", rows}});
}

void show_budgets(const BudgetOptions& options) {
  inspector::Page page;
  auto list = nlohmann::ordered_json::array();
  if (!options.name.empty()) show_budget(options.name, page, list);
  for (const std::string& name :
       options.name.empty() ? Ledger::list_names() : std::vector<std::string>()) {
    try {
      show_budget(name, page, list);
    } catch (const std::runtime_error& error) {
      page.alert(error.what());
      list.push_back({{"name", name}, {"error", error.what()}});
    }
  }
  if (list.empty()) page.line("You have no budgets.");
  options.json ? print_json(list) : fmt::print("{}", page.text());
}

void create_budget(const BudgetOptions& options) {
  if (!Ledger::create(options.name, parse_size(options.limit), false))
    throw InvalidArgument(fmt::format(
        "the budget {0} is there already; to change it, run: jitalloc budget resize {0} SIZE",
        options.name));
}

}  // namespace

void add_budget_command(CLI::App& app) {
  const auto options = std::make_shared<BudgetOptions>();
  CLI::App& budget = add_command(
      app, "budget", "Manage the budgets that processes share",
      {"jitalloc budget create lab 70GiB",
       "jitalloc run --budget lab --guarantee 10GiB -- python train.py", "jitalloc budget show"});
  budget.require_subcommand(0, 1);
  budget.callback([&budget, options] {
    if (budget.get_subcommands().empty()) show_budgets(*options);
  });
  const auto add = [&](const char* name, const char* about, bool takes_limit,
                       void (*run)(const BudgetOptions&)) {
    CLI::App* const command = budget.add_subcommand(name, about);
    command->add_option("NAME", options->name)->required(run != show_budgets);
    if (takes_limit)
      command->add_option("SIZE,--limit", options->limit, "For each GPU, such as 70GiB or 90%")
          ->required();
    command->callback([=] { run(*options); });
    return command;
  };
  add("create", "Make one", true, create_budget);
  add("show", "List the members of one, or of all", false, show_budgets)
      ->add_flag("--json", options->json, "Print JSON");
  add("resize", "Change the limit; members give back what falls idle", true,
      [](const BudgetOptions& given) {
        open_budget(given.name).set_limit(parse_size(given.limit));
      });
  add("remove", "Delete one that has no members", false, [](const BudgetOptions& given) {
    if (!Ledger::remove(given.name)) refuse_missing(given.name);
  });
}

}  // namespace jitalloc::cli
