// A bundle needs the alias jsonc-parser/lib/esm/main.js: esbuild cannot follow the requires of the UMD build.
import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { MAX_NESTING } from '../../protocol/input/nesting.js';
import { badConfig } from './problems.js';

/** Beyond this many, the errors are noise or the file is not JSON at all. */
const MAX_SYNTAX_ERRORS = 10;

const COMPLAINTS: Record<ReturnType<typeof printParseErrorCode>, string> = {
  InvalidSymbol: 'this is not JSON. Put keys and text in straight double quotes, and start comments with //',
  InvalidNumberFormat: 'this number is malformed',
  PropertyNameExpected: 'a key in double quotes is missing',
  ValueExpected: 'a value is missing',
  ColonExpected: 'a colon is missing after the key',
  CommaExpected: 'a comma is missing before this',
  CloseBraceExpected: 'a closing } is missing',
  CloseBracketExpected: 'a closing ] is missing',
  EndOfFileExpected: 'there is more after the outermost { } has closed',
  InvalidCommentToken: 'this comment is malformed',
  UnexpectedEndOfComment: 'this comment has no closing */',
  UnexpectedEndOfString: 'this text has no closing quote on its line. Write a line break as \\n',
  UnexpectedEndOfNumber: 'this number is cut short',
  InvalidUnicode: 'a \\u in this text lacks its four hex digits. Write a backslash as \\\\',
  InvalidEscapeCharacter: 'this text has a lone backslash. Write it as \\\\',
  InvalidCharacter: 'this text holds a control character. Write a tab as \\t',
  '<unknown ParseErrorCode>': 'this is not JSON',
};

export interface SyntaxTree {
  root: Node;
  lineAt: (offset: number) => number;
}

/** Parses JSON with comments and trailing commas, whose outermost value must be an object. */
export function parseSyntax(file: string, text: string): SyntaxTree {
  const lineStarts = [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (end) => end.index + end[0].length)];
  const lineAt = (offset: number): number => lineStarts.findLastIndex((start) => start <= offset) + 1;

  const tooDeepAt = offsetOfTooDeep(text);
  if (tooDeepAt !== undefined)
    throw badConfig([`${file}:${lineAt(tooDeepAt)}: this is nested more than ${MAX_NESTING} levels deep.`]);

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors.length > 0) throw badConfig(describeErrors(file, errors, lineAt));

  if (root === undefined) throw badConfig([`${file}:1: the file is empty. Put the settings inside { }.`]);
  if (root.type !== 'object') {
    throw badConfig([`${file}:${lineAt(root.offset)}: the settings must be inside one pair of { }.`]);
  }
  return { root, lineAt };
}

/** Runs before the recursive parser can overflow the stack. Like the parser, it ignores mismatched closing brackets. */
function offsetOfTooDeep(text: string): number | undefined {
  const scanner = createScanner(text, true);
  const open: string[] = [];
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    const first = text.charAt(scanner.getTokenOffset());
    if (first === '{' || first === '[') open.push(first === '{' ? '}' : ']');
    else if (first === open.at(-1)) open.pop();
    if (open.length > MAX_NESTING) return scanner.getTokenOffset();
  }
  return undefined;
}

/**
 * One typo causes several parser errors. So each line gets at most one, and an "expected" error that directly follows
 * an invalid symbol is dropped.
 */
function describeErrors(file: string, errors: ParseError[], lineAt: SyntaxTree['lineAt']): string[] {
  const byLine = new Map<number, string>();
  let previous = '';

  for (const { error, offset } of errors) {
    const code = printParseErrorCode(error);
    const isFollowOn = previous === 'InvalidSymbol' && code.endsWith('Expected');
    previous = code;

    const line = lineAt(offset);
    if (!isFollowOn && !byLine.has(line)) byLine.set(line, `${file}:${line}: ${COMPLAINTS[code]}.`);
    if (byLine.size === MAX_SYNTAX_ERRORS) break;
  }
  return [...byLine.values()];
}
