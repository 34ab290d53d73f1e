import { ERRORS } from '../../protocol/errors.js';
import { EVENT_TYPES } from '../../protocol/events/index.js';
import type { RequestType } from '../../protocol/requests/index.js';
import { commandsPage } from './commands.js';
import { configPage } from './config.js';
import { describeFields } from './fields.js';
import { blocks, code, table } from './markdown.js';
import { REQUEST_TYPES } from './request-types.js';

const PAGES = {
  commands: { title: 'Commands and routes', write: commandsPage },
  config: { title: 'Config keys', write: configPage },
  events: { title: 'Events', write: eventsPage },
  errors: { title: 'Errors', write: errorsPage },
  requests: { title: 'Requests to a node', write: requestsPage },
};

/** By path. Their sources link to the manual's pages by name alone, and those lie one folder up. */
export function referencePages(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(PAGES).map(([name, { title, write }]) => {
      const page = blocks(`# ${title}`, '`npm run reference` generates this page.', write());
      return [`docs/reference/${name}.md`, `${page.replace(/\]\((?=[\w-]+\.md)/g, '](../')}\n`];
    }),
  );
}

function eventsPage(): string {
  const rows = EVENT_TYPES.map(({ type, meaning, data }) => [code(type), meaning, describeFields(data)]);
  return blocks(
    'An event is `{id, at, type, node, project, runId, sessionId, data}`. A field marked `?` may be absent.',
    table(['Type', 'Meaning', 'Data'], rows),
  );
}

function errorsPage(): string {
  const rows = Object.entries(ERRORS).map(([name, kind]) => [
    code(name),
    String(kind.status),
    'retryable' in kind ? 'yes' : 'no',
    kind.hint,
  ]);
  return blocks(
    'A failure is `{error: {code, message, hint}}`. The hint is the remedy below, unless a more exact one is known.\n' +
      'A retryable call may succeed when it is repeated unchanged.',
    table(['Code', 'HTTP status', 'Retryable', 'Remedy'], rows),
  );
}

function requestsPage(): string {
  const rows = REQUEST_TYPES.toSorted((a, b) => a.name.localeCompare(b.name, 'en')).map((type) => [
    code(type.name),
    kindOf(type),
    describeFields(type.args),
    describeFields(type.result),
  ]);
  return blocks(
    '[wire.md](wire.md#requests) explains keys, epochs and the three kinds.',
    table(['Name', 'Kind', 'Arguments', 'Result'], rows),
  );
}

function kindOf({ repeatable, brake }: RequestType<unknown, unknown>): string {
  if (repeatable) return 'repeatable';
  return brake ? 'brake' : 'journalled';
}
