// Every parameter's gradient, in one launch, from what the other kernels saved. Each warp takes a job of its own, or
// all warps of a group split a long job's rows and add their parts in a fixed order.
#include "nn/optimizer_begin.cl"
#include "nn/tensor_core/gradient_targets.cl"

// `squares` is [agents][SQUARES], one for each warp. With `states`, the launch also starts the optimizer's update.
kernel __attribute__((reqd_work_group_size(JOB_WARPS * WARP_ITEMS, 1, 1))) void weight_gradients(
    global const GradientJob* restrict jobs, global const JobTargets* restrict targets,
    global const float* restrict vectors, global const uint4* restrict saved, global float* restrict gradients,
    global float* restrict squares, global const OptimizerSettings* settings, global OptimizerState* states) {
  LOCAL_TILES rings[JOB_WARPS * RING_QUADS];
  const int warp = warp_index(), place = get_group_id(0) * JOB_WARPS + warp;
  const GradientJob job = jobs[place];
  const size_t agent = get_group_id(1);
  OwnTargets own;
  load_targets(&own, targets + job.targets, job, vectors + 2 * agent * VECTOR_TILES * 16);

  // The last warp is the likeliest to be spare.
  if (states && get_global_id(0) == get_global_size(0) - 1) count_update(settings + agent, states + agent, 1);
  await_lanes();

  JobSums sums;
  EACH(n, JOB_SIDE) {
    sums.totals[n] = rows_of(0.0f);
    EACH(k, JOB_SIDE) sums.at[n][k] = zero_sums();
  }
  global const uint4* records = saved + 32 * (agent * AGENT_SAVED_TILES + (job.split ? warp * job.step : 0));
  const int step = job.split ? JOB_WARPS * job.step : job.step;
  const int count = job.split ? (job.rows - warp + JOB_WARPS - 1) / JOB_WARPS : job.rows;
  if (job.kind == JOB_PRODUCT) {
    sum_products(&sums, job, records, step, count, rings + RING_QUADS * warp);
  } else if (job.kind == JOB_NORM) {
    sum_norms(&sums, job, records, step, count);
  } else {
    load_sums(&sums, job, records);
  }

  const Real sum = write_sums(gradients + agent * PARAMETERS, &sums, job, &own, (local float*)rings);
  EACH_LANE if (lane == 0) squares[agent * SQUARES + place] = OWN(sum);
}
