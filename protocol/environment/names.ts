// Schemas for the names and paths in a manifest. A node validates them again, because it acts on them.
import validRange from 'semver/ranges/valid.js';
import * as z from 'zod';

export const DEFAULT_CONTEXT_FOLDER = '.context';
export const AGENT_MD = 'AGENT.md';

/** Pseudo-packages: cloning the repository and freeing disk space are approved like installs. */
export const REPOSITORY = 'repository';
export const DISK = 'disk';

function stringWithRule(isValid: (value: string) => boolean, rule: string): z.ZodString {
  return z.string().refine(isValid, {
    error: ({ input }) => `is ${JSON.stringify(input)}, but ${rule}`,
    abort: true,
  });
}

export const packageName = stringWithRule(
  (name) => /^\w[\w.+-]{0,99}$/.test(name),
  'may hold only letters, digits and . _ + -',
);

export const variableName = stringWithRule(
  (name) => /^[A-Za-z_]\w*$/.test(name) && !/^(HAL|OPENCODE)_/.test(name),
  "must be a variable's name, and not one of Hal's or opencode's own",
);

export const versionRange = stringWithRule(
  (range) => range.trim() !== '' && validRange(range) !== null,
  'must be a range of versions, such as ">=17" or "^8.4"',
);

function staysInside(path: string): boolean {
  const parts = path.split('/');
  const isPlain = (part: string): boolean => !['', '.', '..', '.git'].includes(part.toLowerCase());
  return !/^[~:]|[\p{Cc}\\*?[\]]/u.test(path) && parts.every(isPlain);
}

/** A relative path that cannot leave its folder. A leading `./` and a trailing `/` are dropped. */
export const innerPath = z
  .string()
  .overwrite((path) => path.replace(/^(\.\/)+|(?<=.)\/+$/g, ''))
  .pipe(
    stringWithRule(
      staysInside,
      'must be a relative path that stays inside its folder, with no "..", ".git" or wildcard',
    ),
  );

export const templatePath = innerPath.pipe(
  stringWithRule((path) => path.startsWith('templates/'), 'must lie in templates/, beside the manifest'),
);

export const hookName = stringWithRule(
  (name) => /^[a-z][a-z\d-]*$/.test(name),
  'must name a git hook, such as "pre-commit"',
);

export const branchName = stringWithRule(
  (name) => /^[^-/.]/.test(name) && !/[\p{Cc} ~^:?*[\\]|\.\.|@\{|\/$|\.lock$/u.test(name),
  'must be the name of a branch',
);

export const revision = z
  .string()
  .max(200)
  .regex(/^(?!-)[^\p{Cc} :]+$/u, 'must be a branch, a tag or a commit, such as main or origin/main');

/** The error message omits the value, because an address may contain a password. */
export const remoteAddress = z
  .string()
  .regex(/^(?!-|\w+::)[^\p{Cc}]+$/u, "must be a repository's address, such as git@host:app.git");
