#pragma once

#include <string>

// What the table of keys says, for editors and for people.
namespace barq::scenarios {

/// A JSON Schema, draft 7.
std::string scenario_schema();

/// A Markdown table for each section.
std::string scenario_reference();

}  // namespace barq::scenarios
