// iOS sets aside the whole maximum of a shared memory at once, and often refuses one of gigabytes.

// 256 MiB.
const SMALLEST_MAXIMUM_PAGES = 4096;

/** A memory with the maximum that is asked for, or else the largest half, quarter and so on that the system grants. */
export function createMemory(
  limits: WebAssembly.MemoryDescriptor,
  Memory = WebAssembly.Memory,
): WebAssembly.Memory {
  try {
    return new Memory(limits);
  } catch (error) {
    const maximum = Math.floor((limits.maximum ?? 0) / 2);
    if (maximum < SMALLEST_MAXIMUM_PAGES) throw error;
    return createMemory({ ...limits, maximum }, Memory);
  }
}
