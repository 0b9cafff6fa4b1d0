// Text from models and file names must not steer the terminal.

// Control characters, and those that break lines or reorder text.
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

const escaped = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

export function plain(text: string): string {
  return text.replace(UNSAFE, escaped);
}

export function printLines(lines: string | readonly string[]): void {
  process.stdout.write(`${[lines].flat().map(plain).join("\n")}\n`);
}

export function printError(message: string): void {
  process.stderr.write(`${plain(message)}\n`);
}

/** JSON's own line breaks lie outside its strings, and inside them an escape means the same character. */
function jsonText(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(UNSAFE, (unit) => (unit === "\n" ? unit : escaped(unit)));
}

export function printJson(value: unknown): void {
  process.stdout.write(`${jsonText(value)}\n`);
}

/** Prints one JSON array entry by entry, so that a long run holds none of them. */
export function openJsonArray(): { add(entry: object): void; close(): void } {
  let started = false;
  return {
    add(entry) {
      process.stdout.write(`${started ? "," : "["}${jsonText([entry]).slice(1, -2)}`);
      started = true;
    },
    close: () => void process.stdout.write(started ? "\n]\n" : "[]\n"),
  };
}

/** Rows as lines with aligned columns. */
export function table(rows: string[][], indent = ""): string[] {
  const cells = rows.map((row) => row.map(plain));
  const widths: number[] = [];
  for (const row of cells)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  return cells.map(
    (row) =>
      indent +
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd(),
  );
}
