import { breaksOfInput, breaksOfOutput, unreadableChoices } from './schema-breaks.js';

/** Things by name, each with what it takes, what it gives, or both, as JSON Schemas. */
type Contract = Record<string, { takes?: unknown; gives?: unknown; hasOldReaders?: boolean }>;

/**
 * By release, its requests that were retired on purpose. CHANGELOG.md names each, with its upgrade step.
 *
 * workspace.pin made a result of whatever lay in the folder, a person's files too. result.commit has its place.
 */
const RETIRED_REQUESTS: Record<string, string[]> = { '0.1.0': ['workspace.pin'] };

export function retiredRequestsOf(release: string) {
  return RETIRED_REQUESTS[release] ?? [];
}

/** All that `breaksBetween` may say of a release. */
export function deliberateBreaksOf(release: string) {
  return retiredRequestsOf(release).flatMap((name) => [
    `the request ${name} is gone`,
    `the result of ${name} is gone`,
  ]);
}

const LEVELS = ['viewer', 'operator', 'admin'];

const entriesOf = (object: unknown) =>
  Object.entries(Object(object)).map(([key, value]) => [key, Object(value)]);
const jsonIn = (message) => message?.content?.['application/json']?.schema;

function objectOf(members: { name: string; required?: boolean; schema?: unknown }[]) {
  return {
    type: 'object',
    properties: Object.fromEntries(members.map(({ name, schema = {} }) => [name, schema])),
    required: members.filter(({ required }) => required).map(({ name }) => name),
  };
}

/** Each kind of token that the route's description lets in. */
function callersOf(description = '') {
  const least = LEVELS.findIndex((level) => description.includes(`Needs ${level} access`));
  const levels = LEVELS.slice(Math.max(least, 0));
  return description.includes('no team') ? levels : levels.flatMap((level) => [level, `a team's ${level}`]);
}

function routesOf({ paths, components }): Contract {
  const operations = entriesOf(paths).flatMap(([path, methods]) =>
    entriesOf(methods).flatMap(([method, { description, parameters = [], requestBody, responses }]) => {
      const route = `${method.toUpperCase()} ${path}`;
      const body = { name: 'body', schema: jsonIn(requestBody) };
      const placed = parameters.map((each) => ({ ...each, name: `${each.in} ${each.name}` }));
      return [
        [route, { takes: objectOf([...placed, ...(requestBody ? [body] : [])]) }],
        ...callersOf(description).map((caller) => [`${route} for ${caller}`, {}]),
        ...entriesOf(responses).map(([status, answer]) => [`${route} ${status}`, { gives: jsonIn(answer) }]),
      ];
    }),
  );
  return { ...Object.fromEntries(operations), 'an error': { gives: components.schemas.Error } };
}

function syntaxOf({ args, flags }) {
  const member = (name: string, { type, required, multiple, options }) => {
    const one = { type: type === 'boolean' ? type : 'string', enum: options };
    return { name, required, schema: multiple ? { anyOf: [one, { type: 'array' }] } : one };
  };
  return objectOf([
    ...args.map((arg, index) => member(`argument ${index + 1} (${arg.name})`, arg)),
    ...entriesOf(flags).flatMap(([name, flag]) => [
      member(`--${name}`, flag),
      ...(flag.allowNo ? [{ name: `--no-${name}` }] : []),
      ...(flag.char ? [{ name: `-${flag.char}` }] : []),
    ]),
  ]);
}

function contractOf({ 'openapi.json': api, 'commands.json': commands, 'schemas.json': schemas }): Contract {
  return {
    ...routesOf(api),
    ...Object.fromEntries([
      ...entriesOf(commands.halctl).map(([id, command]) => [`halctl ${id}`, { takes: syntaxOf(command) }]),
      ...entriesOf(commands.daemons).flatMap(([name, flags]) => flags.map((flag) => [`${name} ${flag}`, {}])),
      ...entriesOf(schemas.files).map(([name, schema]) => [name, { takes: schema }]),
      // Either end of a connection may be the older one.
      ...entriesOf(schemas.wire).map(([name, schema]) => [
        name,
        { takes: schema, gives: schema, hasOldReaders: true },
      ]),
      ...entriesOf(schemas.events).map(([name, schema]) => [name, { takes: schema, gives: schema }]),
      ...entriesOf(schemas.names).flatMap(([kind, names]) =>
        names.map((name) => [`the ${kind} ${name}`, {}]),
      ),
    ]),
  };
}

/** A sentence for each way in which `current` would fail a program that was written against `released`. */
export function breaksBetween(released, current) {
  const now = contractOf(current);
  return Object.entries(contractOf(released)).flatMap(([name, { takes, gives, hasOldReaders }]) => {
    const kept = now[name];
    if (!kept) return [`${name} is gone`];
    const breaks = [
      ...(takes ? breaksOfInput(takes, kept.takes ?? {}) : []),
      ...(gives ? breaksOfOutput(gives, kept.gives ?? {}) : []),
      ...(hasOldReaders ? unreadableChoices(gives, kept.gives ?? {}) : []),
    ];
    return [...new Set(breaks)].map((sentence) => `${name}: ${sentence}`);
  });
}
