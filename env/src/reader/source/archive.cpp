#include "reader/source/archive.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "barq/env/reader.hpp"
#include "reader/text.hpp"

namespace barq::env::reader {
namespace {

class Archive {
 public:
  explicit Archive(const Input& input) : handle_(archive_read_new(), archive_read_free) {
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_bzip2, archive_read_support_filter_xz,
          archive_read_support_filter_zstd, archive_read_support_format_zip, archive_read_support_format_tar,
          archive_read_support_format_raw, archive_read_support_format_empty}) {
      support(handle_.get());
    }
    const int status = input.content
                           ? archive_read_open_memory(handle_.get(), input.content->data(), input.content->size())
                           : archive_read_open_filename(handle_.get(), input.file.string().c_str(), piece_bytes);
    if (status != ARCHIVE_OK) refuse();
    if (input.content) plain_bytes_ = std::min(input.content->size(), piece_bytes);
  }

  /// Moves to the next file; false at the end.
  bool next() {
    do {
      const int status = archive_read_next_header(handle_.get(), &entry_);
      if (status == ARCHIVE_EOF) return false;
      if (status < ARCHIVE_WARN) refuse();
    } while (archive_entry_filetype(entry_) == AE_IFDIR);
    return true;
  }

  bool has_entries() const { return format() == ARCHIVE_FORMAT_ZIP || format() == ARCHIVE_FORMAT_TAR; }
  bool is_packed() const { return has_entries() || archive_filter_count(handle_.get()) > 1; }
  bool is_gzip() const { return archive_filter_code(handle_.get(), 0) == ARCHIVE_FILTER_GZIP; }
  std::uintmax_t packed_bytes() const { return static_cast<std::uintmax_t>(archive_filter_bytes(handle_.get(), -1)); }
  std::uintmax_t stated_size() const { return static_cast<std::uintmax_t>(archive_entry_size(entry_)); }

  std::string name() const {
    if (!has_entries()) return {};
    // There is none where the process's locale cannot spell it.
    const char* const path = archive_entry_pathname(entry_);
    return path != nullptr && *path != '\0' ? path : fmt::format("entry {}", archive_file_count(handle_.get()));
  }

  std::string_view read() {
    piece_.resize(is_packed() ? piece_bytes : plain_bytes_);
    const la_ssize_t count = archive_read_data(handle_.get(), piece_.data(), piece_.size());
    if (count < 0) refuse();
    return {piece_.data(), static_cast<std::size_t>(count)};
  }

 private:
  int format() const { return archive_format(handle_.get()) & ARCHIVE_FORMAT_BASE_MASK; }

  [[noreturn]] void refuse() const {
    const char* const cause = archive_error_string(handle_.get());
    throw InputError(fmt::format("the file cannot be read or unpacked ({}): copy or download it again, or unpack it{}",
                                 printable(trim(cause != nullptr ? cause : "it is damaged"), 120),
                                 format() == ARCHIVE_FORMAT_ZIP ? ". Save an Excel workbook as CSV" : ""));
  }

  std::unique_ptr<archive, int (*)(archive*)> handle_;
  archive_entry* entry_ = nullptr;
  std::size_t plain_bytes_ = piece_bytes;
  std::string piece_;
};

/// Unpacks everything and keeps nothing, so that an archive past the limits costs no memory. Gives each entry's size.
std::vector<std::uintmax_t> measure_entries(const Input& input) {
  // Prices pack about 5 to 20 times. Far more is a repeated row, and would take long to count.
  constexpr std::uintmax_t largest_ratio = 200;
  constexpr std::uintmax_t ratio_from_bytes = std::uintmax_t{512} << 20;
  std::vector<std::uintmax_t> sizes;
  std::uintmax_t total = 0;
  std::array<std::uintmax_t, 2> line_ends{};  // LF and CR
  for (Archive packed(input); packed.next();) {
    check_file_size(total + packed.stated_size());
    sizes.push_back(0);
    for (std::string_view piece = packed.read(); !piece.empty(); piece = packed.read()) {
      sizes.back() += piece.size();
      total += piece.size();
      check_file_size(total);
      for (std::size_t kind = 0; kind < line_ends.size(); ++kind) {
        const char end = kind == 0 ? '\n' : '\r';
        for (std::size_t at = piece.find(end); at != std::string_view::npos; at = piece.find(end, at + 1))
          ++line_ends[kind];
        check_line_count(line_ends[kind]);
      }
      if (total > ratio_from_bytes && total / largest_ratio > packed.packed_bytes()) {
        throw InputError(fmt::format(
            "the file unpacks to more than the limit of {} times its size, as no real prices do: check its source",
            largest_ratio));
      }
    }
  }
  return sizes;
}

/// libarchive verifies the checksums of the other formats, but not gzip's.
void verify_gzip(const std::filesystem::path& file) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> in(gzopen(file.string().c_str(), "rb"), gzclose);
  std::string piece(piece_bytes, '\0');
  int count = 0;
  for (std::uintmax_t total = 0; (count = gzread(in.get(), piece.data(), piece_bytes)) > 0;)
    check_file_size(total += static_cast<std::uintmax_t>(count));
  if (count < 0) throw InputError("the file is damaged, since its gzip checksum is wrong: copy or download it again");
}

}  // namespace

void for_each_entry(const Input& input, const std::function<void(const Entry&)>& visit) {
  std::error_code unknown;  // a pipe has no size, and cannot be read twice
  const std::uintmax_t size = input.content ? input.content->size() : std::filesystem::file_size(input.file, unknown);
  std::vector<std::uintmax_t> sizes;
  if (!unknown) {
    check_file_size(size);
    sizes = {size};
  }
  const auto nothing = [] { return std::string_view{}; };
  if (size == 0) return visit({.bytes = nothing});

  Archive source(input);
  std::size_t count = 0;
  for (; source.next(); ++count) {
    if (count == 0 && !unknown && source.is_packed()) {
      sizes = measure_entries(input);
      if (source.is_gzip() && !input.content) verify_gzip(input.file);
    }
    visit({source.name(), [&] { return source.read(); }, count < sizes.size() ? sizes[count] : 0});
  }
  if (count == 0) visit({.bytes = nothing});
}

}  // namespace barq::env::reader
