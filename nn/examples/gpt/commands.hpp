#pragma once

#include "common/command_line.hpp"

namespace barq::examples {

void generate_text(CommandLine& line);
void train_gpt(CommandLine& line);
void print_tokens(CommandLine& line);
void write_logits(CommandLine& line);

}  // namespace barq::examples
