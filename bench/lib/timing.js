/**
 * Times async functions in turn, so that a change in the machine's speed meets them all alike. Each gets the
 * number of the round, and may resolve to a number, which then counts as its time. Resolves to the milliseconds of
 * each call, by the same keys. `rest` is a pause before each call, in which the threads of the one before stop
 * spinning.
 */
export async function interleave(rivals, { rounds = 15, warmups = 2, rest = 0 } = {}) {
  const samples = Object.fromEntries(Object.keys(rivals).map((name) => [name, []]));
  for (let round = 0; round < warmups + rounds; round++) {
    for (const [name, call] of Object.entries(rivals)) {
      await new Promise((resolve) => setTimeout(resolve, rest));
      const start = performance.now();
      const result = await call(round);
      if (round >= warmups)
        samples[name].push(typeof result === "number" ? result : performance.now() - start);
    }
  }
  return samples;
}

const WARMUP_MS = 600;
const LEAST_ROUNDS = 3;
const MOST_ROUNDS = 48;
// Warming up changes little in a round of this length.
const LONG_ROUND_MS = 15_000;

/** As `interleave`, with as many rounds as take about `budget` milliseconds after warming up. */
export async function interleaveFor(rivals, budget) {
  const start = performance.now();
  let roundMs;
  do {
    const before = performance.now();
    const samples = await interleave(rivals, { rounds: 1, warmups: 0 });
    roundMs = performance.now() - before;
    if (roundMs > LONG_ROUND_MS) return samples;
  } while (performance.now() - start < WARMUP_MS);
  const rounds = Math.min(Math.max(Math.round(budget / roundMs), LEAST_ROUNDS), MOST_ROUNDS);
  return interleave(rivals, { rounds, warmups: 0 });
}
