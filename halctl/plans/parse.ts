// Parses a plan file. No key takes a number or a boolean, so they are read as strings: 1.10 must not become 1.1.
import { applyEdits, createScanner, type Edit, visit } from 'jsonc-parser';
import { parse } from 'yaml';
import { ConfigDocument, readText } from '../../platform/config/document.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import { usageError } from '../errors.js';

export const PLAN_HINT = 'Correct the file. docs/plans.md describes it.';

/** Plans are often pasted from a chat with their code fence. Line numbers are preserved for error messages. */
function stripCodeFence(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/^(\s*)```\w*[ \t]*(\n[^]*\n)```\s*$/, '$1$2');
}

function isJson(file: string, text: string): boolean {
  if (/\.jsonc?$/i.test(file)) return true;
  return !/\.ya?ml$/i.test(file) && /^\s*(\{|\/[/*])/.test(text);
}

function quoteNumbers(text: string): string {
  const edits: Edit[] = [];
  visit(text, {
    onLiteralValue: (value: unknown, offset, length) => {
      if (typeof value === 'number')
        edits.push({ offset, length, content: `"${text.slice(offset, offset + length)}"` });
    },
  });
  return applyEdits(text, edits);
}

function parseJson(file: string, text: string): unknown {
  const scanner = createScanner(text, true);
  scanner.scan();
  // ConfigDocument needs an object, so wrap a bare list, on the same line to preserve line numbers.
  const document = text[scanner.getTokenOffset()] === '[' ? `{"tasks": ${text}\n}` : text;
  return ConfigDocument.parse(file, quoteNumbers(document)).valuesOrThrow();
}

function parseYaml(text: string): unknown {
  // Text copied from a web page has no-break spaces, which YAML would read as part of the key.
  const spaced = text.replace(/^[ \u00a0-]*(\w+:\u00a0)?/gm, (start) => start.replaceAll('\u00a0', ' '));
  return parse(spaced, { schema: 'failsafe', customTags: ['null'], merge: true });
}

export function parsePlanFile(file: string): unknown {
  try {
    const text = stripCodeFence(readText(file));
    return isJson(file, text) ? parseJson(file, text) : parseYaml(text);
  } catch (error) {
    // ConfigDocument's errors already name the file.
    const prefix = codeOf(error) === 'bad_config' ? '' : `${file}: `;
    throw usageError(prefix + messageOf(error).trim(), PLAN_HINT);
  }
}
