#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "barq/env/reader.hpp"
#include "reader/column_names.hpp"
#include "reader/header.hpp"

namespace barq::env::reader {

/// Which column holds what.
struct Roles {
  std::array<std::optional<std::size_t>, role_names.size()> column;  ///< by Role; the four prices are always set
  std::vector<std::size_t> extra;                                    ///< in the order of ReadOptions::extra
  std::optional<std::size_t> possible_symbol;  ///< see may_name_symbol; unset where the symbol's column is known
  std::optional<std::size_t> series;           ///< an exchange's segment, such as EQ beside block deals
};

/// By role, the columns that fit it best.
using Candidates = std::array<std::vector<std::size_t>, role_names.size()>;

/// Whether two columns hold the same values.
using SameValues = std::function<bool(std::size_t, std::size_t)>;

/// Leaves out the columns in `taken`.
Candidates candidates_by_name(const Header& header, const std::vector<std::size_t>& taken);

/// From the options, else from `candidates`. The date and the time are left to the caller.
Roles assign_roles(const Header& header, Candidates candidates, const SameValues& same, const ReadOptions& options,
                   std::vector<Warning>& warnings);

/// Finds the columns of text by their names, after the date and the time are set.
void find_label_columns(const Header& header, const ReadOptions& options, Roles& roles);

enum class Content : std::uint8_t { nothing, numbers, text };

/// Lists the used columns in `format`, and the unused ones that hold something.
void describe_roles(const Header& header, const Roles& roles, const std::function<Content(std::size_t)>& content_of,
                    FileFormat& format);

}  // namespace barq::env::reader
