// A session chooses the text that these patterns read, so each takes linear time: a repeat is bounded, or
// ends its pattern, or cannot pass a place where the pattern could begin again.

import { TOKEN_PATTERN } from '../../protocol/tokens.js';
import { isPasswordName, isSecretName, mixesLettersAndDigits } from './names.js';

export const MASK = '[masked]';

/** Needs no END line, which truncation may have removed. Lines may be numbered, quoted or part of a diff. */
const PRIVATE_KEY =
  /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)((?:(?!-----)[\w\s+/=\\:,|"'#>-]){0,20000})/g;
const KEY_MATERIAL = /[A-Za-z\d+/]{32}/;

const ISSUED_TOKENS = [
  TOKEN_PATTERN,
  /sk-(?=[\w-]{0,60}\d)[\w-]{20,}/,
  /[sr]k_(?:live|test)_\w{16,}/,
  /(?:gh[pousr]|github_pat)_\w{20,}/,
  /glpat-[\w-]{20,}/,
  /(?:npm|hf)_[A-Za-z\d]{30,}/,
  /(?:xox[a-z]|xapp)-[\w-]{10,}/,
  /(?:AKIA|ASIA)[A-Z\d]{16}\b/,
  /AIza[\w-]{30,}/,
  /(?<![\w-]-)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
];

/** In JSON, a token may follow the `n` of an escaped line break. */
const ISSUED_TOKEN = new RegExp(
  String.raw`(?:\b|(?<=\\n))(?:${ISSUED_TOKENS.map(({ source }) => source).join('|')})`,
  'g',
);

const AUTHORIZATION =
  /(\bBearer {1,4}(?=[\w.~+/-]{0,60}\d)|\bAuthorization["']?: {0,4}["']?(?:Bearer|Basic|Token) {1,4})[\w.~+/=-]{8,}/gi;

const URL_PASSWORD = /(:\/\/[^\s:/@]{0,200}:)(?![${<])[^\s/"'`]{1,200}(?=@|…$)/g;

const ASSIGNMENT = new RegExp(
  [
    /\b(?=\w{0,60}?(?:key|token|secret|pass|pwd|credential))(\w{1,80})/,
    /(\\?["']?[ \t]{0,8}(?::=|=>|:(?!:)|=)[ \t]{0,8})/,
    /(?:(\\?["'`])([^\s"'`\\]{8,})|(?!=)([^\s"'`\\,;&()<>{}[\]]{8,}))(?=(.?))/,
  ]
    .map(({ source }) => source)
    .join(''),
  'gi',
);

/** Needed because `ASSIGNMENT` may consume a whole URL without masking its parameters. */
const QUERY_PARAMETER = /[?&]\w{1,80}=[\w.+/=-]{8,}/g;

const SHELL_SYNTAX = /([;|&`$()<>\n])/;

/** A variable to be filled in, or a path. */
const REFERENCE = /^([$%<{]|\.{1,2}\/|~\/)/;
/** As `config.key2`, `Uint8Array` or `sha256_digest`. */
const EXPRESSION =
  /^([a-z_]\w{0,30}(\??\.[A-Za-z_]\w{0,30})+!?|[A-Za-z][a-z]+\d{1,3}(_[a-z]+|[A-Z][a-z]+)+)$/;

/** Masks what looks like a secret, even if its value is unknown to the agent. */
export function maskPatterns(text: string): string {
  return text
    .replace(PRIVATE_KEY, maskKeyBody)
    .replace(ISSUED_TOKEN, MASK)
    .replace(AUTHORIZATION, `$1${MASK}`)
    .replace(URL_PASSWORD, `$1${MASK}`)
    .replace(ASSIGNMENT, maskAssignment)
    .replace(QUERY_PARAMETER, (parameter) => parameter.replace(ASSIGNMENT, maskAssignment));
}

/** For a command that a person is to approve. No mask spans shell syntax, behind which another command could hide. */
export function maskPatternsInCommand(command: string): string {
  return command.split(SHELL_SYNTAX).map(maskPatterns).join('');
}

function maskKeyBody(block: string, header: string, body: string): string {
  return KEY_MATERIAL.test(body) ? `${header}${MASK}` : block;
}

function maskAssignment(
  assignment: string,
  name: string,
  operator: string,
  quote: string | undefined,
  quoted: string | undefined,
  bare: string | undefined,
  following: string,
): string {
  const value = quoted ?? bare ?? '';
  if (!isSecretName(name) || REFERENCE.test(value)) return assignment;

  const isShellStyle = operator === '=' && name === name.toUpperCase();
  const isConnectionString = operator === '=' && isPasswordName(name) && following === ';';
  const isCode =
    /[([]/.test(following) ||
    (!isShellStyle && (EXPRESSION.test(value) || (/[,;)]/.test(following) && !isConnectionString)));
  if (quote === undefined && isCode) return assignment;

  const isSurelyText = isShellStyle || (quote !== undefined && isPasswordName(name) && /\S/.test(following));
  const isSecret = mixesLettersAndDigits(value) || (isSurelyText && /[a-z]/i.test(value));
  return isSecret ? `${name}${operator}${quote ?? ''}${MASK}` : assignment;
}
