#include "reader/column_names.hpp"

#include <algorithm>
#include <set>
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

constexpr std::array<Spellings, 16> column_spellings{{
    {date, 0, " unix unixtime unixtimestamp epoch opentime timeopen starttime opentimestamp timeperiodstart "},
    {date, 1, " datetime timestamp gmttime localtime utctime tradetime ts datahora "},
    {date, 2,
     " date day tradedate tradingday dtyyyymmdd dt data datum fecha tarih tanggal ngay дата 日期 交易日期 日付 날짜 "
     "일자 "},
    {date, 3, " time t zeit uhrzeit hora heure ora czas godzina время 时间 時間 交易时间 時刻 日時 "},
    {open, 0,
     " open o opening first otwarcie abertura apertura ouverture ouv eroffn eroffnung eroffnungskurs erster acilis "
     "pembukaan mo mocua giamocua "
     "открытие откр 开盘 开盘价 今开 今开盘 開盤 開盤價 始値 시가 "},
    {high, 0,
     " high h highest max maximum najwyzszy maximo maxima massimo plushaut haut hoch hochst hochstkurs hoog yuksek "
     "tertinggi cao caonhat giacaonhat 高 "
     "максимум макс 最高 最高价 最高價 高値 고가 "},
    {low, 0,
     " low l lowest min minimum najnizszy minimo minima plusbas bas tief tiefst tiefstkurs laag dusuk terendah thap "
     "thapnhat giathapnhat 低 "
     "минимум мин 最低 最低价 最低價 安値 저가 "},
    {close, 0,
     " close c closing closelast zamkniecie fechamento cierre chiusura cloture fermeture schluss schlusskurs kapanis "
     "đongcua giađongcua закрытие 收盘 收盘价 今收盘 收盤 收盤價 終値 종가 "},
    {close, 20,
     " last price settle ultimo dernier zuletzt kurs laatste ostatnio simdi terakhir ltp lancuoi цена 最新价 "},
    {adjusted_close, 0, " adjclose adjustedclose closeadj closeadjusted adjusted "},
    {volume, 0, " tickvol tickvolume "},
    {volume, 1,
     " volume volumn vol v kl khoiluong 成交股數 wolumen volumen hac объем объём 成交量 交易量 出来高 거래량 "},
    {volume, 2, " realvolume volumefrom basevolume sharestraded "},
    {volume, 15, " tickqty tottrdqty ttltrdqnty qty quantity shares "},
    {volume, 30, " ticks "},
    {spread, 0, " spread "},
}};

/// Words that make a column something else than the role beside them, as in "Prev Close" or "Open Interest".
constexpr std::string_view other_meanings =
    " pre prev previous next adj adjusted ask interest int change chg pct ma sma ema avg average area band taker "
    "quote week 52 ratio heikin median upper lower range deliverable deliv outstanding ";

constexpr int partial_match_rank = 10;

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

/// "bidopen" as two words.
std::vector<std::string> with_quote_side_apart(std::vector<std::string> words) {
  for (const std::string side : {"bid", "mid"}) {
    if (words.size() != 1) break;
    const std::string word = words.front();
    if (word.starts_with(side)) words = {side, word.substr(side.size())};
    if (word.ends_with(side)) words = {word.substr(0, word.size() - side.size()), side};
  }
  return words;
}

/// A name such as "Open Price", "AAPL.Open", "1. open", "bid_o" or "Volume (BTC)".
std::optional<NameMatch> match_among_words(const std::vector<std::string>& words) {
  const auto any_of = [&](std::string_view list) {
    return std::any_of(words.begin(), words.end(), [&](const std::string& word) { return is_among(word, list); });
  };
  // Copied from a web page, a name may be followed by its tooltip.
  if (words.size() > 4 && words.front() == "close") return NameMatch{close, partial_match_rank};
  if (any_of(" adj adjusted ") && any_of(" close ")) return NameMatch{adjusted_close, partial_match_rank};
  if (!words.empty() && words.back() == "adjusted" && !any_of(" open high low volume "))
    return NameMatch{adjusted_close, partial_match_rank + 1};
  if (any_of(other_meanings)) return std::nullopt;
  if (any_of(" time date timestamp datetime ")) {
    if (any_of(" close end high low ")) return std::nullopt;
    return NameMatch{date, any_of(" open start begin ") ? 0 : partial_match_rank};
  }
  const bool one_side = words.size() == 2 && any_of(" bid mid ");
  std::optional<NameMatch> best;
  std::set<Role> named;
  for (const std::string& word : words) {
    const auto match = word.size() > 1 || one_side ? match_word(word) : std::nullopt;
    if (match && match->rank == 0) named.insert(match->role);
    if (match && (!best || match->rank < best->rank)) best = match;
  }
  // "Spread High-Low" and "Close-Open" are distances between prices.
  if (!best || named.size() > 1 || (best->role == spread && any_of(" hl oc co "))) return std::nullopt;
  // Bars hold bid prices. Any other word may be an indicator's.
  const int doubt = best->role > close || any_of(" price bid ") ? 0 : one_side ? 1 : 2;
  best->rank += partial_match_rank + doubt;
  return best;
}

}  // namespace

std::optional<NameMatch> match_column_name(std::string_view name) {
  constexpr std::size_t longest_name = 160;
  if (name.empty() || name.size() > longest_name || name.find('%') != std::string_view::npos) return std::nullopt;
  if (const auto match = match_word(folded(name))) return match;
  return match_among_words(with_quote_side_apart(folded_words(name)));
}

bool names_symbol(std::string_view name) { return is_among(folded(name), " symbol ticker "); }

bool may_name_symbol(std::string_view name) {
  return is_among(folded(name), " name code tscode instrument pair asset stock security contract coin 代码 股票代码 ");
}

bool names_close_time(std::string_view name) {
  return is_among(folded(name), " closetime timeclose endtime timeend closetimestamp timeperiodend ");
}

}  // namespace barq::env::reader
