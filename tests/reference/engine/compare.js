// Runs the cases that cases.py writes on the builtin engine, and says how the outputs differ from the reference's.
import { mean } from "../differences.js";

const ARRAYS = { float32: Float32Array, int8: Int8Array, uint8: Uint8Array };

/** A recorded tensor's real values. */
function valuesOf(blob, { type, range, scale, zeroPoint }) {
  const stored = new ARRAYS[type](blob.slice(...range).buffer);
  const values = new Float32Array(stored);
  return scale ? values.map((value) => (value - zeroPoint) * scale) : values;
}

/** Each output as `{ dims, data }`, or the reason for a refusal. */
export function runCase(core, file, blob, { inputs }) {
  return core.runNetwork(
    file,
    inputs.map((input) => ({ ...input, data: valuesOf(blob, input) })),
  );
}

const distance = (actual, expected) =>
  Object.is(actual, expected) || actual === expected ? 0 : Math.abs(actual - expected) || Infinity;

/** A ten-thousandth of the tensor's largest value. */
export function allowedForFloats(expected) {
  const largest = expected.reduce(
    (most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most),
    1,
  );
  return () => 1e-4 * largest;
}

/** In a chain, a value that one layer rounds the other way is several steps off after the next. */
const SHARE_PAST_ONE_STEP_IN_A_CHAIN = 0.01;
/** Sums that were rounded down instead of to the nearest would be within a step too, but half a step off on average. */
const MEAN_STEPS_OF_SUMS = 0.2;
/** With dynamic quantisation, how far the engine may be from float activations, as a multiple of how far the reference is. */
const NOISE_RATIO = 1.5;

const rootMeanSquare = (values) => Math.sqrt(mean(values.map((value) => value ** 2)));

function faultInValues(errors, expected, allowed, mayBeWrong) {
  const excesses = errors.map((error, i) => error && error / allowed(expected[i]));
  const wrong = excesses.filter((excess) => !(excess <= 1));
  if (wrong.length <= mayBeWrong) return;
  const worst = wrong.reduce((most, excess) => Math.max(most, excess));
  return `has ${wrong.length} of ${errors.length} values wrong, by up to ${worst.toFixed(1)} times what is allowed`;
}

/**
 * What is wrong with one output of a case, or nothing. `allowedFor(expected)` gives the error that each float may
 * have, and `view(values, expected)` what is compared of the values.
 */
export function faultOf(
  actual,
  output,
  blob,
  { isChain, operators, allowedFor = allowedForFloats, view = (values) => values },
) {
  if (String(actual.dims) !== String(output.dims))
    return `has the shape [${actual.dims}], not [${output.dims}]`;
  const all = valuesOf(blob, output);
  const expected = view(all, all);
  const errorsOf = (values, stride) =>
    view(
      all.map((_, i) => values[i * stride]),
      all,
    ).map((value, i) => distance(value, expected[i]));
  const errors = errorsOf(actual.data, output.stride);
  if (output.scale) {
    const meanSteps = mean(errors) / output.scale;
    const isSum = !isChain && operators.some((name) => /conv|matmul|gemm|connected/i.test(name));
    if (isSum && errors.length >= 200 && meanSteps > MEAN_STEPS_OF_SUMS)
      return `is ${meanSteps} steps off on average`;
    const mayBeWrong = isChain ? Math.ceil(SHARE_PAST_ONE_STEP_IN_A_CHAIN * errors.length) : 0;
    return faultInValues(errors, expected, () => 1.01 * output.scale, mayBeWrong);
  }
  const fault = faultInValues(errors, expected, allowedFor(expected), 0);
  if (!fault || !output.roundedRange) return fault;
  const rounded = valuesOf(blob, { ...output, range: output.roundedRange });
  const ratio = rootMeanSquare(errors) / rootMeanSquare(errorsOf(rounded, 1));
  if (!(ratio <= NOISE_RATIO)) return `has ${ratio.toFixed(2)} times the reference's rounding error`;
}

/** For cases that hold their own model. `right` has the cases that ran and gave the reference's outputs. */
export function compareCases(core, cases, blob) {
  const report = { right: [], faults: [], refusals: [] };
  for (const each of cases) {
    const title = `${each.title} (${each.operators.join(" ")})`;
    const actual = runCase(core, blob.subarray(...each.model), blob, each);
    if (typeof actual === "string") {
      report.refusals.push(`${title}: ${actual}`);
      continue;
    }
    const faults = each.outputs.flatMap((output, i) => {
      const fault = faultOf(actual[i], output, blob, each);
      return fault ? `${title}: output ${i} ${fault}` : [];
    });
    report.faults.push(...faults);
    if (faults.length === 0) report.right.push(each);
  }
  return report;
}
