#pragma once

#include <functional>
#include <string>
#include <vector>

#include "barq/kernels/error.hpp"
#include "reader/source/archive.hpp"

namespace barq::env::reader {

/// One table as delimited text.
struct TableText {
  std::string name;    ///< the stem of its file, or its key where a JSON file has several tables
  std::string start;   ///< the first bytes
  bool whole = false;  ///< whether there are no more
  ByteSource rest;
  std::uintmax_t size = 0;  ///< 0 when it is unknown
  bool json = false;        ///< then it is in UTF-8 with tabs, and each line is one of the JSON's rows
};

/// Says that a text is not a table of the kind wanted.
class NotATable : public InputError {
 public:
  using InputError::InputError;
};

/// Calls `visit` with each table of a file, an archive or a JSON document, and at least once with success. A .csv entry
/// must be a table; other parts for which `visit` throws NotATable are skipped, and the warnings say so.
std::vector<Warning> for_each_table(const Input& input, const std::string& encoding,
                                    const std::function<void(const TableText&)>& visit);

/// Throws InputError, ending in `mend`, unless `file` can be opened.
void check_readable(const std::filesystem::path& file, std::string_view what, std::string_view mend);

}  // namespace barq::env::reader
