#include "convert.hpp"

namespace barq::python {

nb::object to_text(std::string_view message) {
  return nb::steal(PyUnicode_DecodeUTF8(message.data(), static_cast<Py_ssize_t>(message.size()), "replace"));
}

nb::list to_pairs(const std::vector<Warning>& warnings) {
  nb::list pairs;
  for (const Warning& warning : warnings) pairs.append(nb::make_tuple(warning.code, to_text(warning.message)));
  return pairs;
}

nb::dict to_columns(env::Bars bars) {
  const auto if_present = [](std::vector<double>& values) {
    return values.empty() ? nb::none() : to_array(std::move(values));
  };
  nb::dict extra;
  for (env::Column& column : bars.extra) extra[column.name.c_str()] = to_array(std::move(column.values));
  nb::dict columns;
  columns["time"] = to_array(std::move(bars.time));
  columns["open"] = to_array(std::move(bars.open));
  columns["high"] = to_array(std::move(bars.high));
  columns["low"] = to_array(std::move(bars.low));
  columns["close"] = to_array(std::move(bars.close));
  columns["volume"] = if_present(bars.volume);
  columns["spread"] = if_present(bars.spread);
  columns["extra"] = extra;
  columns["point"] = bars.point;
  nb::dict notes;
  notes["adjustment"] = if_present(bars.adjustment);
  notes["dropped"] = bars.dropped;
  notes["dropped_low"] = bars.dropped_low;
  notes["zone"] = bars.clock.zone;
  notes["dates"] = bars.clock.dates;
  notes["shifted"] = bars.clock.shifted;
  columns["notes"] = notes;
  return columns;
}

env::Bars from_columns(const nb::dict& columns) {
  const auto numbers = [&](const char* name) { return from_array<double>(columns[name]); };
  env::Bars bars{.time = from_array<env::Time>(columns["time"]),
                 .open = numbers("open"),
                 .high = numbers("high"),
                 .low = numbers("low"),
                 .close = numbers("close"),
                 .volume = numbers("volume"),
                 .spread = numbers("spread"),
                 .point = nb::cast<double>(columns["point"])};
  if (const nb::object notes = columns["notes"]; !notes.is_none()) {
    bars.adjustment = from_array<double>(notes["adjustment"]);
    bars.dropped = nb::cast<std::vector<env::Time>>(notes["dropped"]);
    bars.dropped_low = nb::cast<std::vector<double>>(notes["dropped_low"]);
    bars.clock = {nb::cast<std::string>(notes["zone"]), nb::cast<bool>(notes["dates"]),
                  nb::cast<bool>(notes["shifted"])};
  }
  for (const auto& [name, values] : nb::cast<nb::dict>(columns["extra"])) {
    bars.extra.push_back({nb::cast<std::string>(name), from_array<double>(values)});
  }
  return bars;
}

}  // namespace barq::python
