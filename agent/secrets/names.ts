const PASSWORD_WORD = /(secret|password|passwd|passphrase)s?$/;
const OTHER_SECRET_WORD = /^((api|access|auth|private|secret)?keys?|\w*token|credentials?|pass|pwd)$/;

/** A name that ends in one of these describes a secret, and does not hold it. */
const DESCRIBING_WORD =
  /^(path|file|dir|folder|url|uri|endpoint|name|id|type|mode|header|prefix|field|label|length|count|limit)$/;

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^a-z]+/)
    .filter(Boolean);
}

/** Whether a variable or field of this name holds a secret: `apiKey` does, `KEY_FILE` and `monkey` do not. */
export function isSecretName(name: string): boolean {
  const words = wordsOf(name);
  if (DESCRIBING_WORD.test(words.at(-1) ?? '') || /^(PWD|GIT_CONFIG_KEY_\d+)$/.test(name)) return false;
  return words.some((word) => PASSWORD_WORD.test(word) || OTHER_SECRET_WORD.test(word));
}

/** A password need not look random, unlike a `key` or a `token`, which is often no secret at all. */
export function isPasswordName(name: string): boolean {
  return wordsOf(name).some((word) => PASSWORD_WORD.test(word));
}

export function mixesLettersAndDigits(value: string): boolean {
  return /[a-z]/i.test(value) && /\d/.test(value);
}
