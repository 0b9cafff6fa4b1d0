// Runs the cases that cases.py writes on the builtin engine, and says how the outputs differ from the reference's.

const ARRAYS = { float32: Float32Array, int8: Int8Array, uint8: Uint8Array };

/** A recorded tensor's real values. */
export function valuesOf(blob, { type, range, scale, zeroPoint }) {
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
/** Rounding down instead of to the nearest would be within a step too, but half a step off on average. */
const MEAN_STEPS = 0.35;

/** What is wrong with one output, or nothing. */
export function faultOf(actual, output, expected, { isChain = false, allowedFor = allowedForFloats } = {}) {
  if (String(actual.dims) !== String(output.dims))
    return `has the shape [${actual.dims}], not [${output.dims}]`;
  const allowed = output.scale ? () => 1.01 * output.scale : allowedFor(expected);
  const ours = (i) => actual.data[i * output.stride];
  let [wrong, worst, worstExcess, sum] = [0, 0, 0, 0];
  for (let i = 0; i < expected.length; i++) {
    const error = distance(ours(i), expected[i]);
    const excess = error && error / allowed(expected[i]);
    sum += error;
    if (!(excess <= 1)) wrong++;
    if (!(excess <= worstExcess)) [worst, worstExcess] = [i, excess];
  }
  const mayBeWrong =
    isChain && output.scale ? Math.ceil(SHARE_PAST_ONE_STEP_IN_A_CHAIN * expected.length) : 0;
  if (wrong > mayBeWrong) {
    const example = `${ours(worst)}, not ${expected[worst]}: ${worstExcess.toFixed(1)} times what is allowed`;
    return `has ${wrong} of ${expected.length} values wrong. At ${worst} it has ${example}`;
  }
  const meanSteps = sum / expected.length / output.scale;
  if (output.scale && expected.length >= 200 && meanSteps > MEAN_STEPS)
    return `is ${meanSteps.toFixed(2)} steps off on average`;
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
      const fault = faultOf(actual[i], output, valuesOf(blob, output), each);
      return fault ? `${title}: output ${i} ${fault}` : [];
    });
    report.faults.push(...faults);
    if (faults.length === 0) report.right.push(each);
  }
  return report;
}
