#pragma once

#include "common/command_line.hpp"

namespace barq::examples {

void classify_image(CommandLine& line);
void train_resnet(CommandLine& line);

}  // namespace barq::examples
