import { readFileSync } from 'node:fs';
import type { Node } from 'jsonc-parser';
import { codeOf, messageOf } from '../../protocol/errors.js';
import { sentence } from '../../protocol/text.js';
import { decodeText } from '../files.js';
import { badConfig, formatKey, type KeyPath, type Problem } from './problems.js';
import { parseSyntax, type SyntaxTree } from './syntax.js';

const READ_FAILURES: Record<string, string> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'this is a directory, not a file',
  EACCES: 'this user may not read the file',
};

/** A parsed JSONC file that remembers the line of each key, for error messages. It applies no schema. */
export class ConfigDocument {
  readonly values: Record<string, unknown>;
  /** Problems that need no schema, such as a duplicate key. */
  readonly problems: Problem[] = [];
  private readonly lines = new Map<string, number>();

  private constructor(
    readonly file: string,
    private readonly syntax: SyntaxTree,
  ) {
    this.lines.set(formatKey([]), syntax.lineAt(syntax.root.offset));
    this.values = this.readObject(syntax.root, []);
  }

  static read(file: string): ConfigDocument {
    return ConfigDocument.parse(file, readText(file));
  }

  /** `name` takes the place of the file name in error messages. */
  static parse(name: string, text: string): ConfigDocument {
    return new ConfigDocument(name, parseSyntax(name, text));
  }

  /** Returns `values`, or throws if there are `problems`. */
  valuesOrThrow(): Record<string, unknown> {
    if (this.problems.length > 0) throw badConfig(this.describe(this.problems));
    return this.values;
  }

  /** Formats problems as `file:line: key complaint`, sorted by line. */
  describe(problems: Problem[]): string[] {
    return problems
      .map((problem) => ({ ...problem, line: problem.line ?? this.lineOf(problem.path) }))
      .toSorted((first, second) => first.line - second.line)
      .map(({ line, path, complaint }) => `${this.file}:${line}: ${formatKey(path)} ${sentence(complaint)}`);
  }

  /** A key that is missing gets the line of the section that should hold it. */
  private lineOf(path: KeyPath): number {
    return this.lines.get(formatKey(path)) ?? this.lineOf(path.slice(0, -1));
  }

  private readValue(node: Node, path: KeyPath): unknown {
    if (node.type === 'object') return this.readObject(node, path);
    if (node.type === 'array') return this.readArray(node, path);

    const complaint = findCorruption(node.value);
    if (complaint) this.problems.push({ path, complaint });
    return node.value;
  }

  private readArray(node: Node, path: KeyPath): unknown[] {
    return (node.children ?? []).map((item, index) => {
      this.lines.set(formatKey([...path, index]), this.syntax.lineAt(item.offset));
      return this.readValue(item, [...path, index]);
    });
  }

  private readObject(node: Node, parent: KeyPath): Record<string, unknown> {
    const object: Record<string, unknown> = {};

    for (const { children: [keyNode, valueNode] = [] } of node.children ?? []) {
      if (!keyNode || !valueNode) continue;

      // macOS writes Hangul and accents in NFD, and both forms must name the same project.
      const key = String(keyNode.value).normalize();
      const path = [...parent, key];
      const line = this.syntax.lineAt(keyNode.offset);

      if (key === '__proto__') {
        this.problems.push({ path, line, complaint: 'cannot be used as a key' });
      } else if (Object.hasOwn(object, key)) {
        const complaint = `is set twice, on lines ${this.lineOf(path)} and ${line}. Keep one`;
        this.problems.push({ path, line, complaint });
      } else {
        this.lines.set(formatKey(path), line);
        object[key] = this.readValue(valueNode, path);
      }
    }
    return object;
  }
}

export function readText(file: string): string {
  try {
    return decodeText(readFileSync(file));
  } catch (error) {
    const reason = READ_FAILURES[codeOf(error) ?? ''] ?? `the file cannot be read (${messageOf(error)})`;
    throw badConfig([`${file}: ${reason}.`], 'Name a config file that this user can read.');
  }
}

function findCorruption(value: unknown): string | undefined {
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    return 'is too long for a JSON number and has lost digits, so quote it';
  }
  if (typeof value === 'string' && value.includes('\ufffd')) {
    return 'holds characters that are not UTF-8. Save the file as UTF-8';
  }
  return undefined;
}
