// Turns a plan's text into values. No key takes a number or a boolean, so each is read as it is written: 1.10 is not 1.1.
import { applyEdits, createScanner, type Edit, visit } from 'jsonc-parser';
import { parse } from 'yaml';
import { ConfigDocument, readText } from '../../platform/config/document.js';
import { codeOf, messageOf } from '../../protocol/errors.js';
import { usageFailure } from '../failure.js';

export const PLAN_HINT = 'Correct the file. docs/plans.md describes it.';

/** A plan is often copied from a chat, with its code fence. The lines keep their numbers. */
function plainText(text: string): string {
  return text.replace(/\r\n?/g, '\n').replace(/^(\s*)```\w*[ \t]*(\n[^]*\n)```\s*$/, '$1$2');
}

function isJson(file: string, text: string): boolean {
  if (/\.jsonc?$/i.test(file)) return true;
  return !/\.ya?ml$/i.test(file) && /^\s*(\{|\/[/*])/.test(text);
}

function withNumbersQuoted(text: string): string {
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
  // A document has to be an object. No line is added before the list, so that errors name the right ones.
  const document = text[scanner.getTokenOffset()] === '[' ? `{"tasks": ${text}\n}` : text;
  return ConfigDocument.parse(file, withNumbersQuoted(document)).soundValues();
}

function parseYaml(text: string): unknown {
  // YAML takes a no-break space, as a web page has them, for a part of the key.
  const spaced = text.replace(/^[ \u00a0-]*(\w+:\u00a0)?/gm, (start) => start.replaceAll('\u00a0', ' '));
  return parse(spaced, { schema: 'failsafe', customTags: ['null'], merge: true });
}

export function readValues(file: string): unknown {
  try {
    const text = plainText(readText(file));
    return isJson(file, text) ? parseJson(file, text) : parseYaml(text);
  } catch (error) {
    // What the config reader says names the file already.
    const prefix = codeOf(error) === 'bad_config' ? '' : `${file}: `;
    throw usageFailure(prefix + messageOf(error).trim(), PLAN_HINT);
  }
}
