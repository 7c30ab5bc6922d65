// 2-D pools, and the unfolding that turns a 2-D convolution into a dense layer. x is [pixels][channels], and y is
// [lines][channels], or [lines][taps][channels] when unfolded. `winners`, if given, has the tap of each largest value.
#include "nn/lines.cl"
#include "nn/patches.cl"

enum { UNFOLD, AVERAGE, LARGEST };

kernel void read_patches(TENSOR(x), TENSOR(y), TENSOR(winners), int lines, int use, PATCH_ARGUMENTS) {
  const Patches patches = GIVEN_PATCHES;
  const int channels = patches.channels.value, taps = patches.taps;
  FOR_EACH_LINE(lines) {
    if (use == UNFOLD) {
      for (int tap = 0; tap < taps; ++tap) {
        const int pixel = source_pixel(&patches, line, tap, false);
        FOR_EACH_VECTOR {
          const Lanes values = pixel >= 0 ? load_lanes(THIS_AGENT(x) + pixel * channels + channel) : (Lanes)0.0f;
          store_lanes(values, THIS_AGENT(y) + (line * taps + tap) * channels + channel);
        }
      }
    } else {
      FOR_EACH_VECTOR {
        Lanes sum = 0.0f, largest = -INFINITY, winner = -1.0f;
        for (int tap = 0; tap < taps; ++tap) {
          const int pixel = source_pixel(&patches, line, tap, false);
          if (pixel < 0) continue;
          const Lanes values = load_lanes(THIS_AGENT(x) + pixel * channels + channel);
          // A value that is not a number wins, so that a divergence shows.
          const LaneInts wins = (values > largest) | (values != values);
          winner = select(winner, (Lanes)tap, wins);
          largest = select(largest, values, wins);
          sum += values;
        }
        store_lanes(use == LARGEST ? largest : sum / (float)taps, THIS_AGENT(y) + line * channels + channel);
        if (winners_memory) store_lanes(winner, THIS_AGENT(winners) + line * channels + channel);
      }
    }
  }
}

// It is given the reversed patches, so its lines are the pixels of x.
kernel void read_patches_backward(TENSOR(dy), TENSOR(dx), TENSOR(winners), int lines, int use, PATCH_ARGUMENTS) {
  const Patches patches = GIVEN_PATCHES;
  const int channels = patches.channels.value, taps = patches.taps;
  FOR_EACH_LINE(lines) FOR_EACH_VECTOR {
    Lanes sum = 0.0f;
    for (int tap = 0; tap < taps; ++tap) {
      const int reader = source_pixel(&patches, line, tap, true);
      if (reader < 0) continue;
      const int at = (use == UNFOLD ? reader * taps + tap : reader) * channels + channel;
      const Lanes slopes = load_lanes(THIS_AGENT(dy) + at);
      sum += use == LARGEST ? select((Lanes)0.0f, slopes, load_lanes(THIS_AGENT(winners) + at) == (Lanes)tap) : slopes;
    }
    store_lanes(use == AVERAGE ? sum / (float)taps : sum, THIS_AGENT(dx) + line * channels + channel);
  }
}
