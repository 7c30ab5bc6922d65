#include "verdict/parts.hpp"

namespace barq::env {

ProfitCalendar profit_calendar(const Bars& bars, const Ledger& ledger) {
  ProfitCalendar calendar;
  Time month_end = 0;
  for (std::size_t row = 1; row < ledger.equity.size(); ++row) {
    const Time time = bars.time[ledger.range.begin + row];
    if (calendar.by_month.empty() || time >= month_end) {
      const Date date = date_of(time);
      calendar.by_month.push_back({date.year, date.month});
      month_end = advance(make_time({date.year, date.month, 1}), {.months = 1});
    }
    const double profit = ledger.equity[row] - ledger.equity[row - 1];
    calendar.by_hour.at(second_of_day(time) / 3600) += profit;
    calendar.by_weekday.at(weekday(time)) += profit;
    calendar.by_month.back().profit += profit;
  }
  return calendar;
}

}  // namespace barq::env
