import * as z from 'zod';
import { VERSION } from '../../platform/version.js';
import {
  AGENT_PATH,
  INSTALLER_PATH,
  API_PREFIX,
  CATALOGUE,
  type Command,
  EVENT_STREAM_PATH,
  EventFilter,
  pathsOf,
} from '../../protocol/commands/index.js';
import { Refusal } from '../../protocol/errors.js';
import { SIGN_IN_PATH } from '../../protocol/http/dashboard.js';
import { type Download, DOWNLOADS } from '../../protocol/http/downloads.js';

type Json = Record<string, unknown>;

function schemaOf(schema: z.ZodType, io: 'input' | 'output'): Json {
  const { $schema: _, ...json } = z.toJSONSchema(schema, { io });
  return json;
}

function camelCase(words: string): string {
  return words.replace(/[ -](\w)/g, (_, letter: string) => letter.toUpperCase());
}

function jsonContent(schema: Json): Json {
  return { 'application/json': { schema } };
}

function parametersOf(args: z.ZodObject, isInPath: (name: string) => boolean): Json[] {
  return Object.entries<z.ZodType>(args.shape).map(([name, schema]) => ({
    name,
    in: isInPath(name) ? 'path' : 'query',
    required: isInPath(name) || !schema.safeParse(undefined).success,
    schema: schemaOf(schema, 'input'),
  }));
}

const REFUSAL = {
  description: 'The cause and the fix',
  content: jsonContent({ $ref: '#/components/schemas/Error' }),
};
const IDEMPOTENCY_KEY = { name: 'Idempotency-Key', in: 'header', schema: { type: 'string' } };

function operationOf(command: Command, path: string): Json {
  const { name, summary, route, args, result } = command;
  const isInPath = (field: string): boolean => path.includes(`{${field}}`);
  const parameters = parametersOf(args, isInPath);
  const operation = {
    operationId: camelCase(path === pathsOf(route)[0] ? name : `${name} everywhere`),
    summary,
    description: describeAccess(command),
    responses: {
      [route.status]: { description: summary, content: jsonContent(schemaOf(result, 'output')) },
      default: REFUSAL,
    },
  };
  if (route.method === 'GET' || route.method === 'DELETE') return { ...operation, parameters };

  const body = z.strictObject(
    Object.fromEntries(Object.entries<z.ZodType>(args.shape).filter(([field]) => !isInPath(field))),
  );
  return {
    ...operation,
    parameters: [...parameters.filter((parameter) => parameter.in === 'path'), IDEMPOTENCY_KEY],
    requestBody: { content: jsonContent(schemaOf(body, 'input')) },
  };
}

const EVENT_STREAM = {
  operationId: 'followEvents',
  description: describeAccess({ access: 'viewer' }),
  summary: 'Follow events: from now on, or after `after` or Last-Event-ID.',
  parameters: [
    ...parametersOf(EventFilter, () => false),
    { name: 'Last-Event-ID', in: 'header', schema: { type: 'string' } },
  ],
  responses: {
    200: { description: "Each message's data is an Event", content: { 'text/event-stream': {} } },
    default: REFUSAL,
  },
};

const SIGN_IN = {
  post: {
    operationId: 'signIn',
    summary:
      "Trade a token, or a link's code, for a cookie that the supervisor's own pages may use in its place.",
    responses: { 204: { description: 'The cookie is set' }, default: REFUSAL },
  },
  delete: {
    operationId: 'signOut',
    summary: 'End the sign-in whose cookie comes with the request.',
    security: [],
    responses: { 204: { description: 'The cookie is removed' }, default: REFUSAL },
  },
};

function openOperation(operationId: string, summary: string, responses: Json): Json {
  return { get: { operationId, summary, security: [], responses } };
}

function fileOf(contentType: string): Json {
  return { 200: { description: 'The file', content: { [contentType]: {} } } };
}

function stateOf(description: string, schema: z.ZodType): Json {
  return { description, content: jsonContent(schemaOf(schema, 'output')) };
}

const Readiness = z.object({ status: z.enum(['ready', 'not_ready']), failing: z.array(z.string()) });

const OPEN_ROUTES = {
  '/healthz': openOperation('health', 'Whether the supervisor takes commands.', {
    200: stateOf('It does', z.object({ status: z.literal('ok') })),
  }),
  '/readyz': openOperation('readiness', 'Whether all its parts work.', {
    200: stateOf('They do', Readiness),
    503: stateOf('Some do not', Readiness),
  }),
  [INSTALLER_PATH]: openOperation('installer', 'The script that sets up a node.', fileOf('text/plain')),
  [AGENT_PATH]: openOperation('agent', 'The agent, in one file.', fileOf('text/javascript')),
};

function downloadOperation(download: Download): Json {
  const { name, summary, path, contentType } = download;
  const parts = [...path.matchAll(/\{(\w+)\}/g)].map(([, part]) => part);
  return {
    operationId: camelCase(name),
    summary,
    description: describeAccess(download),
    parameters: parts.map((part) => ({ name: part, in: 'path', required: true, schema: { type: 'string' } })),
    responses: { 200: { description: summary, content: { [contentType]: {} } }, default: REFUSAL },
  };
}

function describeAccess({ access, fleetWide }: Pick<Command, 'access' | 'fleetWide'>): string {
  return `Needs ${access} access${fleetWide ? ', and a token of no team' : ''}.`;
}

/** The OpenAPI document, from the command catalogue. */
export function describeApi(): Json {
  const paths: Record<string, Json> = {
    ...OPEN_ROUTES,
    [API_PREFIX + EVENT_STREAM_PATH]: { get: EVENT_STREAM },
    [API_PREFIX + SIGN_IN_PATH]: SIGN_IN,
  };
  for (const download of DOWNLOADS) paths[download.path] = { get: downloadOperation(download) };
  for (const command of CATALOGUE) {
    for (const path of pathsOf(command.route)) {
      const operation = { [command.route.method.toLowerCase()]: operationOf(command, path) };
      paths[API_PREFIX + path] = { ...paths[API_PREFIX + path], ...operation };
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Hal-o-swarm', version: VERSION },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: { Error: schemaOf(Refusal, 'output') },
    },
  };
}
