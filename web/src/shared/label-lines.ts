// A label file with one class on each line: its name, or its id and then its name.
import { LabelMapError } from "./errors.js";

/** A list, or a map from ids. */
export type Names = string[] | Record<number, string>;

interface NumberedLine {
  id: number;
  name: string;
  /** Whether the whole line could be a name, such as "20 km/h", "1,000 yen" or "16:9". */
  mayBeName: boolean;
}

const NUMBERED = /^"?(\d{1,9})"?(\s*[,;:]\s*|\s+|$)(.*)$/;

function splitNumber(line: string): NumberedLine | undefined {
  const [, id, separator, name] = NUMBERED.exec(line) ?? [];
  if (name === undefined) return undefined;
  const unquoted = /^"(.*)"$/.exec(name)?.[1]?.replaceAll('""', '"') ?? /^'(.*)'$/.exec(name)?.[1] ?? name;
  const mayBeName = separator === " " || /^\d+([,:]\d|$)/.test(line);
  return { id: Number(id), name: unquoted, mayBeName };
}

const ID_HEADING = /^"?(id|index|class[ _]?id)"?$/i;

/** The lines as ids and names, unless one of them has no number. A table's heading and empty cells are left out. */
function numberedLines(lines: string[], refuse: (problem: string) => never): NumberedLine[] | undefined {
  let rows = lines.map((line) => line.replace(/(?<![,;])[,;]+$/, "")).filter(Boolean);
  const heading = rows[0]?.split(/\s?[,;\t]\s?/) ?? [];
  const idColumn = heading.length > 1 ? heading.findIndex((cell) => ID_HEADING.test(cell)) : -1;
  if (idColumn >= 0 && heading.length > 2)
    refuse("It has more than two columns. Keep only the ids and the names.");
  if (idColumn >= 0) rows = rows.slice(1);
  if (idColumn === 1) rows = rows.map((row) => row.replace(/^(.*)[,;\t] *("?\d+"?)$/, "$2,$1"));
  const split = rows.map(splitNumber);
  return split.length > 0 && split.every((line) => line !== undefined) ? split : undefined;
}

export function namesOnLines(text: string, fileName: string): Names {
  const refuse = (problem: string): never => {
    throw new LabelMapError("labels-invalid", `${fileName}: ${problem}`);
  };
  const lines = text
    .trimEnd()
    .split(/\r\r?\n|[\r\n]/)
    .map((line) => line.trim());
  const numbered = numberedLines(lines, refuse);
  if (!numbered) return lines;

  const ids = new Set(numbered.map(({ id }) => id));
  const named = numbered.map(({ name }) => name).filter((name) => !/^(\?+|n\/a)$/i.test(name));
  const countsFromOne = !ids.has(0) && numbered.every((_, index) => ids.has(index + 1));
  if (numbered.every(({ mayBeName }) => mayBeName)) {
    // In "20 km/h" and "30 km/h", it is the number that tells the classes apart.
    const needsNumbers =
      new Set(named.filter(Boolean)).size <= named.length / 2 || ids.size < numbered.length;
    if (needsNumbers || !(ids.has(0) || (countsFromOne && ids.size > 1))) return lines;
  }
  if (ids.size < numbered.length) refuse("It gives one id to several classes.");
  if (countsFromOne || (!ids.has(0) && ids.has(1) && ids.has(2))) {
    refuse(
      "Its lines are numbered from 1, but class ids start at 0. Number them from 0, or, if the numbers are part of " +
        "the names, give the names as a JSON list.",
    );
  }
  return Object.fromEntries(numbered.flatMap(({ id, name }) => (name ? [[id, name]] : [])));
}
