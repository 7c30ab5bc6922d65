#include "reader/source/decoder.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "barq/kernels/error.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

using namespace std::string_view_literals;
using Signature = std::pair<std::string_view, const char*>;

constexpr std::array<Signature, 5> byte_order_marks{{{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                     {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                     {"\xFF\xFE", "UTF-16LE"},
                                                     {"\xFE\xFF", "UTF-16BE"},
                                                     {"\xEF\xBB\xBF", "UTF-8"}}};

constexpr std::array<Signature, 5> binary_formats{
    {{"PK\x03\x04",
      "an Excel workbook or a zip archive that is cut or packed again: unpack it, or save the sheet as CSV"},
     {"\x1F\x8B", "a gzip file that is cut or packed again: unpack it first"},
     {"\xD0\xCF\x11\xE0", "an Excel workbook: save the sheet as CSV"},
     {"PAR1",
      "a Parquet file: in the Python module, pass bars=pandas.read_parquet(FILE) to barq.run, or save it as CSV"},
     {"%PDF", "a PDF document: export the bars as CSV"}}};

/// Null when iconv does not know the encoding.
iconv_t open_converter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  return reinterpret_cast<std::intptr_t>(converter) == -1 ? nullptr : converter;
}

}  // namespace

std::vector<std::string> possible_encodings(std::string_view start) {
  for (const auto& [mark, encoding] : byte_order_marks) {
    if (start.starts_with(mark)) return {encoding};
  }
  for (const auto& [mark, description] : binary_formats) {
    if (start.starts_with(mark)) throw InputError(fmt::format("the file is {}", description));
  }
  // Digits and separators in UTF-16 have a zero in every other byte.
  std::array<std::size_t, 2> zeros{};
  for (std::size_t at = 0; at < start.size(); ++at) zeros[at % 2] += start[at] == 0 ? 1 : 0;
  if (zeros[1] > start.size() / 4 && zeros[0] * 8 < zeros[1]) return {"UTF-16LE"};
  if (zeros[0] > start.size() / 4 && zeros[1] * 8 < zeros[0]) return {"UTF-16BE"};

  if (is_utf8(start.substr(0, start.find_last_of("\r\n")))) return {"UTF-8"};
  std::vector<std::string> legacy{"CP1252", "GB18030", "CP1251", "CP1250", "BIG5", "CP932", "CP949"};
  std::erase_if(legacy, [](const std::string& encoding) { return !Decoder::knows(encoding); });
  legacy.emplace_back("UTF-8");
  return legacy;
}

void Decoder::Close::operator()(void* converter) const { iconv_close(converter); }

bool Decoder::knows(const std::string& encoding) {
  return std::unique_ptr<void, Close>(open_converter(encoding)) != nullptr;
}

Decoder::Decoder(const std::string& encoding) {
  const std::string name = folded(encoding);
  if (name == "utf8") return;
  converter_.reset(open_converter(encoding));
  if (!converter_) {
    throw InputError(
        fmt::format("data.encoding is '{}', which is unknown: `iconv --list` gives the names", printable(encoding)));
  }
  unit_bytes_ = name.starts_with("utf16") ? 2 : name.starts_with("utf32") ? 4 : 1;
}

void Decoder::append(std::string_view bytes, std::string& text) {
  if (!converter_) {
    text += bytes;
    return;
  }
  pending_ += bytes;
  char* in = pending_.data();
  std::size_t in_left = pending_.size();
  std::array<char, 16384> piece{};
  while (in_left >= unit_bytes_) {
    char* out = piece.data();
    std::size_t out_left = piece.size();
    const int fault =
        iconv(converter_.get(), &in, &in_left, &out, &out_left) == static_cast<std::size_t>(-1) ? errno : 0;
    text.append(piece.data(), out);
    if (fault == EINVAL) break;
    if (fault != 0 && fault != E2BIG && in_left >= unit_bytes_) {
      text += '?';
      in += unit_bytes_;
      in_left -= unit_bytes_;
    }
  }
  pending_.erase(0, pending_.size() - in_left);
}

}  // namespace barq::env::reader
