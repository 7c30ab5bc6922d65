#pragma once

namespace barq::examples {

/// From now on, Ctrl-C and a request to end only make interrupted() true.
void catch_interrupts();
bool interrupted();

}  // namespace barq::examples
