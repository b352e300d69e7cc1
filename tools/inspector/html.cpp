#include "jitalloc/tools/inspector/html.hpp"

#include <fmt/format.h>

#include "jitalloc/tools/inspector/charts.hpp"
#include "jitalloc/tools/inspector/tables.hpp"

namespace jitalloc::inspector {
namespace {

constexpr std::size_t kReportRows = 10;

constexpr const char* kStyle = R"(
:root{color-scheme:light dark;--paper:#fff;--ink:#1b1f27;--faint:#5d6675;--rule:#dde1e8;--empty:#e9ecf1}
@media(prefers-color-scheme:dark){:root{--paper:#14171c;--ink:#e6e9ef;--faint:#9aa3b2;--rule:#303641;--empty:#272c35}}
body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:1080px;margin:0 auto;padding:24px}
h1{font-size:22px;margin:0}h2{font-size:18px;margin:26px 0 4px;padding-top:16px;border-top:1px solid var(--rule)}
h1,p,td{overflow-wrap:anywhere}p{margin:2px 0;color:var(--faint)}
.failure{color:var(--ink);margin:14px 0;padding:10px 14px;border-left:4px solid #d1495b;background:#d1495b1c}
figure{margin:16px 0}figcaption{font-weight:600;margin-bottom:6px}svg{display:block;width:100%}
text{font-size:12px;fill:var(--faint)}.grid{stroke:var(--faint);stroke-opacity:.25}
rect,polygon{fill:var(--c)}.page,.block{stroke:var(--paper);stroke-width:.4}.block:hover{opacity:.6}
.legend{margin-top:6px;font-size:13px;display:flex;flex-wrap:wrap;gap:2px 18px}
.legend i{display:inline-block;width:11px;height:11px;margin-right:6px;border-radius:2px;background:var(--c)}
.live,.tag0{--c:#2f6fd0}.cached{--c:#9cc3f0}.awaiting,.tag1{--c:#eda13b}.trapped,.tag3{--c:#d1495b}
.graph,.tag4{--c:#8b62c9}.reserved,.tag2{--c:#2a9d8f}.tag5{--c:#a6761d}.tag6{--c:#e58ac0}.tag7{--c:#66788a}
.unused,.fill0{--c:var(--empty)}.fill1{--c:#8a94a355}.fill2{--c:#8a94a388}.fill3{--c:#8a94a3bb}.fill4{--c:#8a94a3}
.tables{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(500px,100%),1fr));gap:18px 36px;align-items:start;margin-top:12px}
.tables>div{overflow-x:auto}table{width:100%;border-collapse:collapse;font-size:13px;font-variant-numeric:tabular-nums}
th,td{padding:3px 6px;text-align:left;border-bottom:1px solid var(--rule)}td:first-child{min-width:7em}
th{white-space:nowrap}.number{text-align:right;white-space:nowrap}
)";

std::string element(std::string_view name, std::string_view text, std::string_view style = "") {
  return fmt::format("<{0}{1}>{2}</{0}>\n", name,
                     style.empty() ? "" : fmt::format(R"( class="{}")", style), escape_html(text));
}

std::string to_html(const Table& table) {
  if (table.rows.empty()) return "";
  const auto cell = [&](const char* name, std::size_t column, std::string_view text) {
    return element(name, text, table.columns[column].align == Table::Align::right ? "number" : "");
  };
  std::string html = "<div><table><tr>";
  for (std::size_t i = 0; i < table.columns.size(); ++i)
    html += cell("th", i, table.columns[i].heading);
  for (const auto& row : table.rows) {
    html += "</tr><tr>";
    for (std::size_t i = 0; i < row.size(); ++i) html += cell("td", i, row[i]);
  }
  html += "</tr></table>";
  if (table.rows_left_out != 0)
    html += element("p", fmt::format("and {} more", table.rows_left_out), "legend");
  return html + "</div>";
}

std::string side_by_side(const std::vector<Table>& tables) {
  std::string html = R"(<div class="tables">)";
  for (const Table& table : tables) html += to_html(table);
  return html + "</div>";
}

std::string pool_section(const PoolDump& pool, Axis axis) {
  std::string html;
  for (const std::string& note : notes_on(pool)) html += element("p", note);
  std::vector<Table> tables;
  for (const Ranking& ranking : kRankings) {
    const bool is_known =
        axis == Axis::seconds || ranking.holders != &Rankings::tags;  // a trace has no tags
    if (is_known) tables.push_back(holder_table(pool, ranking, kReportRows));
  }
  for (Table& table : tenant_tables(pool, kReportRows)) tables.push_back(std::move(table));
  return html + category_bar(pool) + history_chart(pool, axis) + page_map(pool) +
         side_by_side(tables);
}

std::string document(const std::string& title, const std::string& body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
{}<style>{}</style></head><body>{}{}</body></html>
)",
                     element("title", "jitalloc: " + title), kStyle, element("h1", title), body);
}

}  // namespace

std::string report_on_dump(const Dump& dump) {
  std::string body = element("p", dump.command);
  if (dump.failure) body += element("p", dump.failure->message, "failure");
  for (const PoolDump* pool : pools_of(dump)) {
    if (is_worth_showing(*pool))
      body += element("h2", title_of(*pool)) + pool_section(*pool, Axis::seconds);
  }
  if (dump.objects.objects != 0) {
    body += element("h2", "Tracked objects") + element("p", note_on(dump.objects)) +
            side_by_side({object_table(dump.objects, kReportRows)});
  }
  if (!dump.locks.empty())
    body += element("h2", "Locks") + side_by_side({lock_table(dump, dump.locks.size())});
  return document(title_of(dump), body);
}

std::string report_on_trace(const std::string& name, const PoolDump& at_peak) {
  return document(
      "A replay of " + name,
      element("p",
              "With no limit. All but the history is from the moment when the most was live.") +
          pool_section(at_peak, Axis::events));
}

}  // namespace jitalloc::inspector
