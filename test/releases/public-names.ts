import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import { COMMANDS } from '../../halctl/commands.js';
import { packageFile } from '../../platform/paths.js';
import { ERRORS } from '../../protocol/errors.js';
import { mayComeFromNode, EVENT_TYPES } from '../../protocol/events/index.js';
import { HubFrame, NodeFrame } from '../../protocol/wire.js';
import { CONFIG_FILES } from '../../scripts/reference/config-files.js';
import { REQUEST_TYPES } from '../../scripts/reference/request-types.js';
import { describeApi } from '../../supervisor/http/openapi.js';
import { REASONS } from '../../protocol/temporal/index.js';
import { rowsOf } from '../../scripts/reference/config.js';

const mapValues = (object: object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

function halctlCommands() {
  const shapeOf = ({ name, type, char, required, multiple, options, allowNo }) => ({
    name,
    type,
    char,
    required,
    multiple,
    options,
    allowNo,
  });
  return mapValues(COMMANDS, ({ args = {}, flags = {} }) => ({
    args: Object.entries(args).map(([name, arg]) => shapeOf({ ...Object(arg), name })),
    flags: mapValues(flags, shapeOf),
  }));
}

function flagsOf(daemon: string) {
  const help = execFileSync(process.execPath, [packageFile(`dist/${daemon}.js`), '--help'], {
    encoding: 'utf8',
  });
  return [...new Set(help.match(/--[a-z-]+/g))];
}

function metricNames() {
  return readFileSync(packageFile('supervisor/ops/telemetry/metrics.ts'), 'utf8').match(/(?<=')hal_\w+/g);
}

function defaults() {
  return CONFIG_FILES.flatMap(({ name, schema, fallbacks }) =>
    rowsOf([], schema, fallbacks)
      .filter(([, value]) => value?.startsWith('`'))
      .map(([key, value]) => `${value} of ${key} in ${name}.json`),
  );
}

function schemas() {
  const schemaOf = (schema: z.ZodType) => z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  const framesOf = (from: string, { options }: typeof NodeFrame | typeof HubFrame) =>
    options.map((frame) => [`the ${from}'s frame ${frame.shape.type.value}`, schemaOf(frame)]);
  const eventsOf = (ofNodes: boolean) =>
    EVENT_TYPES.filter(({ type }) => mayComeFromNode(type) === ofNodes).map(({ type, data }) => [
      `the event ${type}`,
      schemaOf(data),
    ]);
  return {
    files: Object.fromEntries(CONFIG_FILES.map(({ name, schema }) => [`${name}.json`, schemaOf(schema)])),
    wire: Object.fromEntries([
      ...framesOf('node', NodeFrame),
      ...framesOf('hub', HubFrame),
      ...eventsOf(true),
      ...REQUEST_TYPES.flatMap(({ name, args, result }) => [
        [`the request ${name}`, schemaOf(args)],
        [`the result of ${name}`, schemaOf(result)],
      ]),
    ]),
    events: Object.fromEntries(eventsOf(false)),
    names: { error: Object.keys(ERRORS), reason: REASONS, metric: metricNames(), default: defaults() },
  };
}

/** By file name, all that a user's program or another version's daemon may rely on today. */
export function publicNames() {
  const daemons = { 'hal-supervisor': flagsOf('hal-supervisor'), 'hal-agent': flagsOf('hal-agent') };
  const files = {
    'openapi.json': describeApi(),
    'commands.json': { halctl: halctlCommands(), daemons },
    'schemas.json': schemas(),
  };
  return JSON.parse(JSON.stringify(files));
}
