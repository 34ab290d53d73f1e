import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { modelName } from '../commands/index.js';
import { messageOf } from '../errors.js';
import { EDIT_TOOL, type PermissionRule, SHELL_TOOL } from '../permissions/rules.js';
import { type Role, type RoleEntry, type RoleFile, roleName, type RoleOrigin } from './role.js';
import { oneLine, sentence } from '../text.js';
import { splitFrontMatter } from './front-matter.js';
import { denialExtent, OpencodeKeys, toPermissionRules } from './opencode-keys.js';

const flag = z.boolean('must be true or false');

/** A list, or one line with commas. */
const names = z.preprocess(
  (value) => (typeof value === 'string' ? value.split(',').map((part) => part.trim()) : value),
  z.array(z.string('must be text').min(1, 'must not be empty'), 'must be a list').max(100),
);

const FrontMatter = z.looseObject(
  {
    description: z.string('must be text').nullish(),
    model: z.string('must be text').pipe(modelName).nullish(),
    edit: flag.optional(),
    shell: z.literal([true, false, 'read'], 'must be true, false or read').optional(),
    paths: names
      .refine((paths) => !paths.some((path) => /[{}]/.test(path)), 'has no braces: list each pattern')
      .optional(),
    delegates: names.nullish(),
    disable: flag.optional(),
    ...OpencodeKeys.shape,
  },
  'must hold keys with values',
);
type FrontMatter = z.infer<typeof FrontMatter>;

/** A typo in one of these would give a role more power than intended, so near misses are errors. */
const LIMITING_KEYS = ['edit', 'shell', 'paths', 'delegates', 'tools', 'permission', 'disable'];
const KEY_SYNONYMS: Partial<Record<string, string>> = { bash: 'shell', write: 'edit', readonly: 'edit' };

/** Returns undefined for a file with `disable: true`. */
export function entryOf(file: RoleFile, origin: RoleOrigin): RoleEntry | undefined {
  const found = { name: file.name, origin, file: file.path };
  try {
    const role = parseRole(file, origin);
    return role && { ...found, role, problem: null };
  } catch (error) {
    return {
      ...found,
      role: null,
      problem: sentence(`${file.path} is no role: ${oneLine(messageOf(error), 500)}`),
    };
  }
}

function parseRole({ name, path, text, problem }: RoleFile, origin: RoleOrigin): Role | undefined {
  if (problem !== undefined) throw new Error(problem);
  if (!roleName.safeParse(name).success)
    throw new Error('its name may hold only letters, digits, spaces and . _ -');

  const { keys: written, body } = splitFrontMatter(text);
  const keys = validateFrontMatter(written);
  if (keys.disable) return undefined;

  const permissions = toPermissionRules(keys);
  const edit = keys.edit ?? denialExtent(permissions, EDIT_TOOL) !== 'all';
  if (!edit && keys.paths) throw new Error('it has paths to write, and may not edit');

  return {
    name,
    description: keys.description?.trim() ?? '',
    origin,
    file: path,
    model: keys.model ?? null,
    edit,
    paths: keys.paths ?? null,
    shell: shellAccessOf(keys, permissions, edit),
    delegates: keys.delegates ?? [],
    permissions,
    ignored: ignoredKeysOf(keys),
    instructions: body,
  };
}

function validateFrontMatter(written: unknown): FrontMatter {
  const parsed = FrontMatter.safeParse(written);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(
    ({ path, message }) => `${path.join('.') || 'its front matter'} ${message}`,
  );
  throw new Error(problems.join('; '));
}

/** A shell can write anywhere, so a role with limited edits gets a full shell only if it asks for one. */
function shellAccessOf({ shell, paths }: FrontMatter, rules: PermissionRule[], edit: boolean): Role['shell'] {
  if (shell !== undefined) return shell === 'read' ? shell : shell ? 'any' : 'none';
  if (denialExtent(rules, SHELL_TOOL) === 'all') return 'none';

  const isLimited = !edit || paths !== undefined || denialExtent(rules, EDIT_TOOL) !== 'none';
  const asksForFullShell = rules.some(
    ({ tool, pattern, action }) => tool === SHELL_TOOL && pattern === '*' && action !== 'deny',
  );
  return isLimited && !asksForFullShell ? 'read' : 'any';
}

/** Unknown keys are ignored, because opencode's files may have any. A likely typo of a limiting key throws. */
function ignoredKeysOf(keys: FrontMatter): string[] {
  const ignored = Object.keys(keys).filter((key) => !Object.hasOwn(FrontMatter.shape, key));
  for (const key of ignored) {
    const plain = key
      .toLowerCase()
      .replace(/[_-]/g, '')
      .replace(/^(can|may|allowed|allow)(?=.)/, '');
    const meant = LIMITING_KEYS.find(
      (known) =>
        known === KEY_SYNONYMS[plain] ||
        distance(plain, known) <= (known.length > 5 ? 2 : 1) ||
        isAnagram(plain, known),
    );
    if (meant) throw new Error(`it has the unknown key "${key}". Did you mean "${meant}"?`);
  }
  return ignored;
}

function isAnagram(one: string, other: string): boolean {
  return one.split('').toSorted().join('') === other.split('').toSorted().join('');
}
