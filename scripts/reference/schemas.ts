import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { AgentConfig } from '../../protocol/config/agent.js';
import { SupervisorConfig } from '../../protocol/config/supervisor.js';
import { Manifest } from '../../protocol/environment/manifest.js';

type Json = z.core.JSONSchema.JSONSchema;

const FILES = [
  { name: 'supervisor.config', schema: SupervisorConfig, section: '## Supervisor', readsVariables: true },
  { name: 'agent.config', schema: AgentConfig, section: '## Agent', readsVariables: true },
  { name: 'env-manifest', schema: Manifest, section: undefined, readsVariables: false },
];

const VARIABLE: Json = { type: 'string', pattern: String.raw`\$\{[A-Za-z_]\w*\}` };
const QUOTED_NUMBER: Json = { type: 'string', pattern: String.raw`^\s*-?(\d+\.?\d*|\.\d+)\s*$` };

/** By path, the JSON Schema of each file that people write. It accepts all that Hal accepts, and a little more. */
export function schemaFiles(): Record<string, string> {
  return Object.fromEntries(
    FILES.map(({ name, schema, section, readsVariables }) => {
      const json = z.toJSONSchema(schema, {
        io: 'input',
        target: 'draft-7',
        unrepresentable: 'any',
        override: loosen(readsVariables),
      });
      describe(json, '', meaningsIn(section));
      const file = {
        title: `${name}.json of Hal-o-swarm`,
        allowComments: true,
        allowTrailingCommas: true,
        ...json,
      };
      return [`schemas/${name}.schema.json`, `${JSON.stringify(file, null, 2)}\n`];
    }),
  );
}

/** A value may be spelt in other ways than the one that it is read into. */
function loosen(readsVariables: boolean): (node: { zodSchema: z.core.$ZodType; jsonSchema: Json }) => void {
  return ({ zodSchema, jsonSchema }) => {
    const { type, pattern, default: fallback } = jsonSchema;
    // JSON Schema has no flag for letter case.
    if (pattern && hasCaselessPattern(zodSchema)) delete jsonSchema.pattern;
    if (typeof type !== 'string' || type === 'object' || type === 'array' || type === 'null') return;

    const isNarrow =
      type !== 'string' || ['pattern', 'format', 'enum', 'const'].some((key) => key in jsonSchema);
    const others = [...otherSpellings(jsonSchema), ...(readsVariables && isNarrow ? [VARIABLE] : [])];
    if (others.length === 0) return;

    const own = { ...jsonSchema, default: undefined };
    for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
    Object.assign(jsonSchema, { default: fallback, anyOf: [own, ...others] });
  };
}

function otherSpellings({ type, pattern }: Json): Json[] {
  if (type === 'boolean') return [{ enum: ['true', 'false'] }];
  if (type !== 'string') return [QUOTED_NUMBER];

  // Ids and versions.
  const takesDigits =
    pattern !== undefined && new RegExp(pattern, 'u').test('34') && !new RegExp(pattern, 'u').test('word!');
  return takesDigits ? [{ type: 'integer' }] : [];
}

function hasCaselessPattern(schema: z.core.$ZodType): boolean {
  const { patterns } = schema._zod.bag;
  return (
    patterns instanceof Set &&
    [...patterns].some((pattern) => pattern instanceof RegExp && pattern.ignoreCase)
  );
}

/** The manual's table of keys is the one place that says what each means. */
function meaningsIn(section: string | undefined): Map<string, string> {
  const [, rest = ''] = section ? readFileSync('docs/configuration.md', 'utf8').split(`\n${section}\n`) : [];
  const rows = rest.replace(/\n## [^]*/, '').matchAll(/^\| `([^`]+)` \|[^|]*\| (.*) \|$/gm);
  return new Map(
    [...rows].map(([, key = '', meaning = '']) => [key, meaning.replace(/\[([^\]]*)\]\([^)]*\)/g, '$1')]),
  );
}

function describe(node: Json | boolean | undefined, key: string, meanings: Map<string, string>): void {
  if (typeof node !== 'object') return;
  for (const variant of node.anyOf ?? []) describe(variant, key, meanings);
  for (const item of [node.items].flat()) describe(item, `${key}[]`, meanings);

  const children = [...Object.entries(node.properties ?? {}), ['NAME', node.additionalProperties] as const];
  for (const [name, child] of children) {
    const path = key === '' ? name : `${key}.${name}`;
    if (typeof child === 'object' && meanings.has(path)) child.description = meanings.get(path);
    describe(child, path, meanings);
  }
}
