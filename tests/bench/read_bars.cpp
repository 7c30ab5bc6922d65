// Times reading and featurising MetaTrader M1 exports of 500,000 and 5,000,000 bars, each in its own process.
//
//   cmake --build build --target bench_read_bars && build/tests/bench_read_bars

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <fstream>

#include "barq/env/features.hpp"
#include "barq/env/reader.hpp"
#include "barq/kernels/random.hpp"

namespace {

using namespace barq::env;

void write_minute_export(const std::filesystem::path& path, std::size_t count) {
  barq::kernels::RandomStream random(1);
  std::ofstream out(path);
  out << "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\r\n";
  const auto price = [](unsigned points) { return fmt::format("{}.{:05}", points / 100'000, points % 100'000); };
  Time time = make_time({2010, 1, 4});
  unsigned close = 150'000;
  for (std::size_t bar = 0; bar < count; ++bar, time += 60) {
    if (weekday(time) == 5) time += 2 * seconds_per_day;
    const unsigned open = close;
    close = open + random.below(21) - 10;
    const Date date = date_of(time);
    out << fmt::format("{}.{:02}.{:02}\t{:02}:{:02}:00\t{}\t{}\t{}\t{}\t{}\t0\t{}\r\n", date.year, date.month, date.day,
                       second_of_day(time) / 3600, second_of_day(time) / 60 % 60, price(open),
                       price(std::max(open, close) + random.below(8)), price(std::min(open, close) - random.below(8)),
                       price(close), 1 + random.below(300), 1 + random.below(20));
  }
}

void time_reading(const std::filesystem::path& path) {
  using Clock = std::chrono::steady_clock;
  const auto start = Clock::now();
  const Bars bars = read_bars(path).bars;
  const auto read = Clock::now();
  Features features = compute_features(bars, {.set = feature_groups()});
  const Scaler scaler = Scaler::fit(features, {0, bars.size() * 7 / 10});
  features = scaler.apply(std::move(features));
  const auto end = Clock::now();

  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const auto seconds = [](Clock::duration length) { return std::chrono::duration<double>(length).count(); };
  fmt::print("{:>9} {:>8} {:>7.2f} {:>10.2f} {:>8.2f} {:>6.2f} {:>8}\n", features.bars(), features.count,
             seconds(read - start), seconds(end - read), seconds(end - start),
             static_cast<double>(std::clock()) / CLOCKS_PER_SEC, usage.ru_maxrss * 1024 / 1'000'000);
}

}  // namespace

int main() {
  const auto path = std::filesystem::temp_directory_path() / fmt::format("barq-bench-{}.csv", getpid());
  fmt::print("     bars features  read s features s  total s  CPU s  peak MB\n");
  for (const std::size_t count : {500'000UL, 5'000'000UL}) {
    write_minute_export(path, count);
    std::fflush(stdout);
    if (fork() == 0) {
      time_reading(path);
      return 0;
    }
    int status = 1;
    wait(&status);
    std::filesystem::remove(path);
    if (status != 0) return 1;
  }
}
