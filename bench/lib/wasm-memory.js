/** Watches the WebAssembly memories that this thread makes from now on. Returns a function that sums their bytes. */
export function watchMemories() {
  const memories = [];
  WebAssembly.Memory = new Proxy(WebAssembly.Memory, {
    construct(Memory, [limits]) {
      const memory = new Memory(limits);
      memories.push(memory);
      return memory;
    },
  });
  return () => memories.reduce((sum, memory) => sum + memory.buffer.byteLength, 0);
}
