// One step of env/market_check.cl. Both C++ and OpenCL C include this file.

typedef struct PlayedStep {  // NOLINT(modernize-use-using)
  float reward, path_free_reward, open_profit;
  int position, terminated, truncated;
} PlayedStep;
