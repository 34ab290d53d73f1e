import { ERRORS } from '../../protocol/errors.js';
import { EVENT_TYPES } from '../../protocol/events/index.js';
import * as requests from '../../protocol/requests.js';
import { commandsSection } from './commands.js';
import { describeFields } from './fields.js';
import { blocks, code, table } from './markdown.js';

export function referencePage(): string {
  const page = blocks(
    '# Reference',
    '`npm run reference` generates this page from `protocol/`. Make changes there.',
    '[Commands](#commands) · [Events](#events) · [Errors](#errors) · [Requests to a node](#requests-to-a-node)',
    commandsSection(),
    eventsSection(),
    errorsSection(),
    requestsSection(),
  );
  return `${page}\n`;
}

function eventsSection(): string {
  const rows = EVENT_TYPES.map(({ type, meaning, data }) => [code(type), meaning, describeFields(data)]);
  return blocks(
    '## Events',
    'An event is `{id, at, type, node, project, runId, sessionId, data}`. A field marked `?` may be absent.',
    table(['Type', 'Meaning', 'Data'], rows),
  );
}

function errorsSection(): string {
  const rows = Object.entries(ERRORS).map(([name, kind]) => [
    code(name),
    String(kind.status),
    'retryable' in kind ? 'yes' : 'no',
    kind.hint,
  ]);
  return blocks(
    '## Errors',
    'A failure is `{error: {code, message, hint}}`. The hint is the remedy below, unless a more exact one is known.\n' +
      'A retryable call may succeed when it is repeated unchanged.',
    table(['Code', 'HTTP status', 'Retryable', 'Remedy'], rows),
  );
}

function requestsSection(): string {
  const types: requests.RequestType<unknown, unknown>[] = Object.values(requests).filter(
    (exported) => typeof exported === 'object' && 'args' in exported,
  );
  const rows = types
    .toSorted((a, b) => a.name.localeCompare(b.name, 'en'))
    .map((type) => [code(type.name), kindOf(type), describeFields(type.args), describeFields(type.result)]);
  return blocks(
    '## Requests to a node',
    '[wire.md](wire.md#requests) explains keys, epochs and the three kinds.',
    table(['Name', 'Kind', 'Arguments', 'Result'], rows),
  );
}

function kindOf({ repeatable, brake }: requests.RequestType<unknown, unknown>): string {
  if (repeatable) return 'repeatable';
  return brake ? 'brake' : 'journalled';
}
