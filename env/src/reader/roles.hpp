#pragma once

#include "reader/layout.hpp"

namespace barq::env::reader {

/// Fills `layout.column` and `layout.extra` from the options, else the header's names, else the usual order.
/// `layout.time` must be known.
void assign_roles(const Sample& sample, const ReadOptions& options, Layout& layout);

}  // namespace barq::env::reader
