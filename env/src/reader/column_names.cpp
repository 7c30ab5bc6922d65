#include "reader/column_names.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>
#include <vector>

#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

struct Spellings {
  Role role;
  int rank;
  std::string_view words;  ///< each between spaces
};

constexpr std::array<Spellings, 15> column_spellings{{
    {date, 0, " unix unixtime unixtimestamp epoch opentime starttime opentimestamp timeperiodstart "},
    {date, 1, " datetime timestamp gmttime localtime utctime tradetime ts datahora "},
    {date, 2,
     " date day tradedate tradingday dtyyyymmdd dt data datum fecha tarih tanggal дата 日期 交易日期 日付 날짜 일자 "},
    {date, 3, " time t zeit uhrzeit hora heure ora czas godzina время 时间 時間 交易时间 時刻 日時 "},
    {open, 0,
     " open o opening first otwarcie abertura apertura ouverture ouv eroffn eroffnung eroffnungskurs erster acilis "
     "pembukaan "
     "открытие откр 开盘 开盘价 今开 今开盘 開盤 開盤價 始値 시가 "},
    {high, 0,
     " high h highest max maximum najwyzszy maximo maxima massimo plushaut haut hoch hochst hochstkurs hoog yuksek "
     "tertinggi 高 "
     "максимум макс 最高 最高价 最高價 高値 고가 "},
    {low, 0,
     " low l lowest min minimum najnizszy minimo minima plusbas bas tief tiefst tiefstkurs laag dusuk terendah 低 "
     "минимум мин 最低 最低价 最低價 安値 저가 "},
    {close, 0,
     " close c closing closelast zamkniecie fechamento cierre chiusura cloture fermeture schluss schlusskurs kapanis "
     "закрытие 收盘 收盘价 今收盘 收盤 收盤價 終値 종가 "},
    {close, 20, " last price settle ultimo dernier zuletzt kurs laatste ostatnio simdi terakhir цена 最新价 "},
    {adjusted_close, 0, " adjclose adjustedclose closeadj closeadjusted adjusted "},
    {volume, 0, " tickvol tickvolume "},
    {volume, 1, " volume vol v wolumen volumen hac объем объём 成交量 交易量 出来高 거래량 "},
    {volume, 2, " realvolume volumefrom basevolume sharestraded "},
    {volume, 30, " ticks "},
    {spread, 0, " spread "},
}};

/// Words that make a column something else than the role beside them, as in "Prev Close" or "Open Interest".
constexpr std::string_view other_meanings =
    " pre prev previous next adj adjusted ask interest int change chg pct ma sma ema avg average area band taker "
    "quote week 52 ratio heikin ";

constexpr int partial_match_rank = 10;

bool holds_word(std::string_view words, const std::string& word) {
  return words.find(' ' + word + ' ') != std::string_view::npos;
}

std::optional<NameMatch> match_word(const std::string& word) {
  static const auto matches = [] {
    std::unordered_map<std::string, NameMatch> result;
    for (const auto& [role, rank, words] : column_spellings) {
      for (std::string_view rest = words.substr(1); !rest.empty(); rest.remove_prefix(rest.find(' ') + 1)) {
        result.emplace(folded(rest.substr(0, rest.find(' '))), NameMatch{role, rank});
      }
    }
    return result;
  }();
  const auto found = matches.find(word);
  return found == matches.end() ? std::nullopt : std::optional(found->second);
}

/// A name such as "Open Price", "AAPL.Open", "1. open", "BidOpen" or "Volume (BTC)".
std::optional<NameMatch> match_among_words(const std::vector<std::string>& words) {
  const auto any_of = [&](std::string_view list) {
    return std::any_of(words.begin(), words.end(), [&](const std::string& word) { return holds_word(list, word); });
  };
  // Copied from a web page, a name may be followed by its tooltip.
  if (words.size() > 4 && words.front() == "close") return NameMatch{close, partial_match_rank};
  if (any_of(" adj adjusted ") && any_of(" close ")) return NameMatch{adjusted_close, partial_match_rank};
  if (any_of(other_meanings)) return std::nullopt;
  if (any_of(" time date timestamp datetime ")) {
    return any_of(" close end ") ? std::nullopt : std::optional(NameMatch{date, partial_match_rank});
  }
  std::optional<NameMatch> best;
  for (const std::string& word : words) {
    const auto match = word.size() > 1 ? match_word(word) : std::nullopt;
    if (match && (!best || match->rank < best->rank)) best = match;
  }
  if (best) best->rank += partial_match_rank;
  return best;
}

}  // namespace

std::optional<NameMatch> match_column_name(std::string_view name) {
  constexpr std::size_t longest_name = 160;
  if (name.empty() || name.size() > longest_name || name.find('%') != std::string_view::npos) return std::nullopt;
  if (const auto match = match_word(folded(name))) return match;
  return match_among_words(folded_words(name));
}

}  // namespace barq::env::reader
